"""The paired difference, or ratio, of two quantities in an experiment's results."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from dualicl.api.curves import Curve, as_curve
from dualicl.api.loading import AnyPath, experiment_folder
from dualicl.claims.below import Below
from dualicl.plan.messages import within
from dualicl.results.opening import open_results
from dualicl.results.selection import Catalogue, Results, distinct

#: ``series.metric``, a number, or a claim's long form such as ``{"of": "bayes.risk", "k": 0}``.
Side = str | float | Mapping[str, Any]


def compare(
    folder: AnyPath,
    left: Side,
    right: Side,
    *,
    where: Mapping[str, Any] | None = None,
    ratio: bool = False,
    mean_over_k: bool = False,
) -> Curve:
    """`left` minus `right`, or over it, at each k of ``results/<experiment>``, with a paired error.

    `where` picks one point of a sweep. A result that belongs to no single k has k = -1.

    >>> clean = {"prompts.tau_y": 0}
    >>> excess = dualicl.compare("results/mine", "net.risk", "bayes.risk", where=clean)
    >>> excess._fields
    ('k', 'value', 'stderr')
    """
    results = open_results(experiment_folder(folder))
    with within():
        sides = {"left": left, "right": right, "where": where or {}, "mean_over_k": mean_over_k}
        question = Below.model_validate(sides)
        question.check(_catalogue(results))
    pairs = question.pairs(question.look_up(results))
    if not pairs:
        raise ValueError(f"{folder} has no place where both {left} and {right} have a value")
    places = [a.at | b.at for a, b in pairs]
    for key in results.swept:
        if key in places[0] and len(values := distinct(places, key)) > 1:
            raise ValueError(
                f"{key} is swept; pick a value, as in where={{{key!r}: {values[0]!r}}}"
            )
    if ratio and any(b.value == 0 for _, b in pairs):
        raise ValueError(f"{right} is 0 at some k, so there is no ratio")
    found = [
        a.estimate.over(b.estimate) if ratio else a.estimate.minus(b.estimate) for a, b in pairs
    ]
    return as_curve((place.get("k", -1) for place in places), found)


def _catalogue(results: Results) -> Catalogue:
    curves, facts, names = results.read("curves"), results.read("facts"), defaultdict(set)
    for row in (*curves, *facts):
        names[row["series"]].add(row.get("metric") or row["name"])
    shares = defaultdict(set)
    for row in results.read("snapshots"):
        shares[row["series"]].add(row["progress"])
    return Catalogue(
        {key: distinct([*curves, *facts], key) for key in results.swept},
        {series: frozenset(found) for series, found in names.items()},
        progress=[(series, sorted(found)) for series, found in shares.items()],
    )
