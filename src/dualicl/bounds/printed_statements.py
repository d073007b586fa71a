"""Printed formulas beside their true values, each at a setting that tells them apart."""

from typing import Literal

from dualicl.bounds.base import Bound, Facts, Problem
from dualicl.bounds.shared.printed import STATEMENTS
from dualicl.core.estimate import Estimate


class PrintedStatements(Bound):
    """Each statement brings its own setting, so the experiment's world plays no part."""

    kind: Literal["printed_statements"] = "printed_statements"

    metric = None
    title = "Printed statements"

    def facts(self, problem: Problem) -> Facts:
        facts: Facts = {}
        for name, compute in STATEMENTS.items():
            comparison = compute()
            facts[f"{name}_setting"] = f"{comparison.statement}; with {comparison.setting}"
            facts[f"{name}_stated"] = comparison.printed
            facts[f"{name}_true"] = Estimate(comparison.true, comparison.error)
        return facts
