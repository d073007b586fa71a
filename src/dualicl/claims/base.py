"""What every kind of claim offers: a rule over the result tables, fixed before they exist."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator

from dualicl.claims.shared.logic import ROUNDING, Finding, Level, at, place, tail_for, weakest
from dualicl.claims.shared.quantity import AnyQuantity, Ks, Measured, Quantity, means_over_k, paired
from dualicl.claims.shared.sample_size import SeedPool
from dualicl.core.prediction import LEFT_OUT
from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Natural, NonEmpty, Spec, Unkeyed
from dualicl.results.phrases import capitalised
from dualicl.results.rounding import in_a_sentence
from dualicl.results.selection import (
    Catalogue,
    Control,
    Results,
    Where,
    distinct,
    one_or_many,
    select,
)

#: The values of each of a claim's quantities, by its key.
Found = dict[str, list[Measured]]
#: The scope of a verdict that another seed might overturn.
GIVEN_WEIGHTS = "these weights"
#: With a larger share of unparsable replies left out, a claim gets no verdict.
MAX_LEFT_OUT = 0.02


class Explored(Spec):
    """The runs whose numbers were seen before a claim was written."""

    #: The study seeds whose numbers had been seen.
    seed: Annotated[tuple[Natural, ...], NonEmpty, BeforeValidator(one_or_many)]


class Claim(Spec):
    kind: str
    #: The claim in words. By default, its name.
    says: str = ""
    #: Where it comes from, such as "Theorem 5.1".
    source: str = ""
    #: Its heading in the report: a `paper`'s claim, a suspected `misprint` in its printed form, the
    #: `correction` of one, a claim on `models`, or your `own`. By default, `models` if it reads a
    #: network, a language model or a model of yours, and otherwise `own`.
    about: Annotated[
        Literal["paper", "misprint", "correction", "models", "own"] | None, Unkeyed
    ] = None
    #: The figure beside which the report puts it. By default, the one that shows its metrics.
    figure: Annotated[str | None, Unkeyed] = None
    #: Swept key: the values that it is about. By default, all.
    where: Where = {}  # noqa: RUF012 (pydantic copies defaults)
    #: Swept key: its value without the intervention. Each quantity is then its paired difference
    #: from the same one there.
    control: Control = {}  # noqa: RUF012
    #: The k that it is about: a list, or ``{start: 4, to: 64}``. By default, all.
    k: Ks | None = None
    #: Average each quantity over k first.
    mean_over_k: bool = False
    #: It is about the given runs, and must hold for the model of each seed. Without it, a
    #: comparison between trainings needs two seeds or more of each.
    each_seed: bool = False
    #: For an effect that needs scale: the language models for which it was published.
    needs_scale: str = ""
    #: It was written after its numbers were seen. With their seed, until it holds on another.
    exploratory: bool | Explored = False

    def quantities(self) -> dict[str, Quantity]:
        fields = ((name, getattr(self, name)) for name in type(self).model_fields)
        return {name: q.controlled(self.control) for name, q in fields if isinstance(q, Quantity)}

    def named(self, results: Results) -> Self:
        """The same, with each quantity's name in words."""
        return self.model_copy(update={k: q.named(results) for k, q in self.quantities().items()})

    @property
    def averaging(self) -> str:
        return "averaged over k, " if self.mean_over_k else ""

    def series(self) -> list[str]:
        named = (q.of for part in self.parts() for q in part.quantities().values())
        return [of.rpartition(".")[0] for of in named if of]

    def check(self, catalogue: Catalogue) -> None:
        catalogue.check_where(self.where)
        for key, quantity in self.quantities().items():
            quantity.check(key, catalogue)
            wanted = {**catalogue.swept, **self.where, **quantity.where}
            own = quantity.control.items() if quantity.of else ()
            if own and all(tuple(wanted[name]) == value for name, value in own):
                raise BadKeyError("control", f"leaves '{key}' no other setting to compare with it")

    @property
    def apart(self) -> set[str]:
        """What is not pooled or fixed when a model's values are looked up."""
        return {"seed"} if self.each_seed else set()

    def averaged(self, values: list[Measured]) -> list[Measured]:
        return means_over_k(values) if self.mean_over_k else values

    def comparisons(self, found: Found) -> int:
        """How many share its chance of a wrong verdict. Planning asks with blank values."""
        raise NotImplementedError

    def parts(self) -> Sequence["Claim"]:
        """The claims whose comparisons decide it."""
        return [self]

    def test(self, found: Found, level: Level) -> list[Finding]:
        """The findings that must all hold. There are none if the tables have nothing to test."""
        raise NotImplementedError

    def look_up(self, results: Results) -> Found:
        return {
            key: quantity.look_up(results, self.where, self.k, self.apart)
            for key, quantity in self.quantities().items()
        }

    def is_exploratory(self, verdict: str, seed: int | None) -> bool:
        if isinstance(self.exploratory, bool):
            return self.exploratory
        return seed in (*self.exploratory.seed, None) or verdict != "holds"

    def heading(self, name: str) -> Row:
        return {"name": name, "claim": self.says.strip() or name, "source": self.source}

    def judge(self, name: str, results: Results) -> Row:
        """The claim's row of ``claims.parquet``, and the margins of its comparisons."""
        row, found = self.heading(name), self.look_up(results)
        runs = {run for values in found.values() for value in values for run in value.estimate.runs}
        row["scope"] = GIVEN_WEIGHTS if any(run.seeds < 2 for run in runs) else ""
        claim = self.named(results)
        comparisons = claim.comparisons(found)
        level = Level(tail_for(comparisons), SeedPool())
        if any(run.seeds > 1 for run in runs):
            claim.test(found, level)  # which fills the pool
        if not (findings := claim.test(found, level)):
            why_not = self._why_not(results)
            return row | {"verdict": "not_applicable", "evidence": why_not, "margins": []}
        finding = weakest(findings)
        evidence, verdict = capitalised(finding.evidence), finding.verdict
        if comparisons > 1:
            evidence += f". This is the deciding case of {comparisons:,} comparisons"
        evidence += self._untested(results, found)
        evidence += "".join(f". {note}" for note in finding.notes)
        margins = [margin._asdict() for margin in finding.margins]
        return row | {"verdict": verdict.name.lower(), "evidence": evidence, "margins": margins}

    def _untested(self, results: Results, found: Found) -> str:
        """Says so if some points of the sweep have no values, as where a bound does not apply."""
        if not results.swept:
            return ""
        points = {
            tuple(r[key] for key in results.swept)
            for r in select(results.read("curves"), self.where)
            if not any(quantity.is_control(r) for quantity in self.quantities().values())
        }
        tested = set(points)
        for name, quantity in self.quantities().items():
            if quantity.of and not quantity.where:
                # A model's size may stand for some of the swept keys.
                places = [value.at for value in found[name]]
                keys = {i: k for i, k in enumerate(results.swept) if places and k in places[0]}
                seen = {tuple(place[key] for key in keys.values()) for place in places}
                tested = {point for point in tested if tuple(point[i] for i in keys) in seen}
        missing = len(points) - len(tested)
        return f". Untested at {missing} of the sweep's {len(points)} points" if missing else ""

    def _why_not(self, results: Results) -> str:
        named = [q.named(results).called for q in self.quantities().values() if q.of]
        wanted = {"series": self.series(), **self.where}
        failed = select(results.read("facts"), wanted | {"name": ["failed condition"]})
        if failed:
            conditions = dict.fromkeys(row["text"].partition("; fails")[0] for row in failed)
            return "It needs that " + "; and that ".join(conditions)
        facts = dict.fromkeys(row["name"] for row in select(results.read("facts"), wanted))
        known = f"; their facts are {', '.join(facts)}" if facts else ""
        return f"The tables have too few values of {' and '.join(named)} to test it{known}"


class Pairwise(Claim):
    """The base of claims that compare two quantities, wherever both have a value."""

    #: The quantity that is tested.
    left: AnyQuantity
    #: What it is set against.
    right: AnyQuantity

    def compare(self, a: Measured, b: Measured, level: Level, evidence: str) -> Finding:
        raise NotImplementedError

    def pairs(self, found: Found) -> list[tuple[Measured, Measured]]:
        left, right = found["left"], found["right"]
        if self.mean_over_k:
            if self.left.k is None and self.right.k is None:
                # Over the k that both sides have: a bound may have only some.
                shared = paired(left, right)
                left, right = ([*{id(p[i]): p[i] for p in shared}.values()] for i in (0, 1))
            left, right = means_over_k(left), means_over_k(right)
        return paired(left, right)

    def comparisons(self, found: Found) -> int:
        return len(self.pairs(found))

    def test(self, found: Found, level: Level) -> list[Finding]:
        return [
            self.compare(a, b, level, self._quote(a, b)).placed(place(a, b))
            for a, b in self.pairs(found)
        ]

    def _quote(self, a: Measured, b: Measured) -> str:
        # Enough digits to tell the two apart, as when a bound misses by a millionth.
        digits = next((n for n in (4, 8) if f"{a.value:.{n}g}" != f"{b.value:.{n}g}"), 4)
        sides = ((self.left, a), (self.right, b))
        measured = " and ".join(f"{q.called} is {v.text(digits)}" for q, v in sides if q.of)
        constants = "".join(f", against {value.text(digits)}" for q, value in sides if not q.of)
        text = at(a, b) + self.averaging + measured + constants
        gap = a.estimate.minus(b.estimate)
        is_rounding = abs(gap.value) <= ROUNDING * (abs(a.value) + abs(b.value))
        if a.estimate.stderr and b.estimate.stderr and not is_rounding:
            # The two errors do not tell the gap's.
            text += f", so the first is {'higher' if gap.value > 0 else 'lower'} by "
            text += in_a_sentence(abs(gap.value), gap.stderr)
        return text


def most_left_out(claim: Claim, results: Results) -> float:
    """The largest share of unparsable replies, among the means that the claim is about.

    A mean over the prompts that a model chose to answer cannot be set against one over all.
    """
    lacking, shares = distinct(select(results.read("facts"), {"name": [LEFT_OUT]}), "series"), [0.0]
    for part in claim.parts():
        for quantity in part.quantities().values():
            series, _, metric = (quantity.of or "").rpartition(".")
            for name in lacking if metric != "unparsable" else ():
                if name == series or metric.endswith(f"_to_{name}"):
                    for where in (quantity.where, quantity.where | quantity.control):
                        own = Quantity(of=f"{name}.unparsable", k=quantity.k, where=where)
                        shares += [v.value for v in own.look_up(results, part.where, part.k, set())]
    return max(shares)
