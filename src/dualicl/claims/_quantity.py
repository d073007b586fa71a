"""What a claim talks about: a curve, a fact or a constant, looked up in the result tables."""

from collections.abc import Callable, Mapping
from statistics import fmean
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from dualicl.selection import Catalogue, Row, Where, canonical, describe, one_or_many, select
from dualicl.spec import BadKeyError, Natural, Number, Positive, Spec, suggest


class Results(NamedTuple):
    read: Callable[[str], list[Row]]
    swept: list[str]


class Measured(NamedTuple):
    #: The swept values, k, seed and training progress that it belongs to.
    at: dict[str, Any]
    value: float
    stderr: float

    def times(self, factor: float) -> "Measured":
        return Measured(self.at, factor * self.value, abs(factor) * self.stderr)

    def text(self, digits: int = 4) -> str:
        return f"{self.value:.{digits}g}" + f" ± {self.stderr:.2g}" * (self.stderr > 0)


class Span(Spec):
    start: Natural = 0
    to: Natural = 10**9


def _span_or_list(given: Any) -> Any:
    return Span.model_validate(given) if isinstance(given, Mapping) else one_or_many(given)


#: A list, or ``{start: a, to: b}`` with both ends included.
Ks = Annotated[Span | tuple[Natural, ...], BeforeValidator(_span_or_list)]


class Quantity(Spec):
    #: ``series.metric``, or ``series.fact`` for a number that does not depend on k.
    of: str | None = None
    #: Multiplies it; without `of`, it is the constant itself.
    times: Number = 1.0
    #: One value fixes the quantity there, to be compared with every value of the other side.
    k: Ks | None = None
    where: Where = {}  # noqa: RUF012 (pydantic copies defaults)
    progress: Annotated[Positive, Field(le=1)] | None = None

    def __str__(self) -> str:
        fixed = {key: values[0] for key, values in self._fixed().items()}
        factor = f"{self.times:g} × " * (self.times != 1)
        return f"{factor}{self.of}" + f" at {describe(fixed)}" * bool(fixed) if self.of else ""

    def _fixed(self) -> dict[str, Any]:
        chosen: dict[str, Any] = {
            **self.where,
            "k": self.k,
            "progress": self.progress and (self.progress,),
        }
        return {key: v for key, v in chosen.items() if isinstance(v, tuple) and len(v) == 1}

    def check(self, key: str, catalogue: Catalogue) -> None:
        if self.of is None:
            return
        series, _, name = self.of.rpartition(".")
        if not series:
            raise BadKeyError(key, f"write {self.of!r} as series.metric")
        catalogue.check_series(key, [series])
        catalogue.check_where(self.where)
        # Which facts a theorem gives depends on its result, so only metrics can be checked here.
        if name not in catalogue.series[series] and series not in catalogue.with_facts:
            raise BadKeyError(
                key, f"'{name}' is not measured; {suggest(name, catalogue.series[series])}"
            )

    def look_up(self, results: Results, where: Where, k: Any, by: str | None) -> list[Measured]:
        """`where` and `k` are the claim's. `by` keeps each ``seed`` or ``progress`` apart."""
        if self.of is None:
            return [Measured({}, self.times, 0.0)]
        series, _, name = self.of.rpartition(".")
        wanted: dict[str, Any] = {"series": [series], **where, **self.where}
        rows, keys = self._curve_rows(results, wanted | {"metric": [name]}, by)
        ks = k if self.k is None else self.k
        if rows and isinstance(ks, Span):
            rows = [row for row in rows if ks.start <= row["k"] <= ks.to]
        elif rows and ks is not None:
            rows = select(rows, {"k": ks})
        elif not rows:
            facts = select(results.read("facts"), wanted | {"name": [name]})
            rows, keys = [row for row in facts if row["value"] is not None], []
        keys = [key for key in (*results.swept, *keys) if key not in self._fixed()]
        return [
            Measured({key: row[key] for key in keys}, row["value"], row["stderr"] or 0.0).times(
                self.times
            )
            for row in rows
        ]

    def _curve_rows(
        self, results: Results, wanted: dict[str, Any], by: str | None
    ) -> tuple[list[Row], list[str]]:
        trained = select(results.read("seeds" if by == "seed" else "snapshots"), wanted)
        if not trained:
            return select(results.read("curves"), wanted), ["k"]
        if by != "progress" or self.progress:
            nearest = min(
                (r["progress"] for r in trained), key=lambda p: abs(p - (self.progress or 1))
            )
            trained = select(trained, {"progress": [nearest]})
        return trained, ["k", *([by] if by else [])]


def _written_short(given: Any) -> Any:
    if isinstance(given, Mapping | Quantity):
        return given
    value = canonical(given)
    return {"of": value} if isinstance(value, str) else {"times": value}


AnyQuantity = Annotated[Quantity, BeforeValidator(_written_short)]


def grouped(values: list[Measured], along: str) -> list[list[Measured]]:
    """The runs of values that differ only in `along`, each in the order of the table."""
    groups: dict[tuple[Any, ...], list[Measured]] = {}
    for value in values:
        rest = tuple(item for key, item in value.at.items() if key != along)
        groups.setdefault(rest, []).append(value)
    return list(groups.values())


def mean_over_k(values: list[Measured]) -> list[Measured]:
    """Values at different k share their prompts, so averaging is not let shrink the error."""
    return [
        Measured(
            {key: item for key, item in run[0].at.items() if key != "k"},
            fmean(value.value for value in run),
            fmean(value.stderr for value in run),
        )
        for run in grouped(values, "k")
    ]


def paired(left: list[Measured], right: list[Measured]) -> list[tuple[Measured, Measured]]:
    """The pairs that agree on every coordinate that both sides have."""
    if not left or not right:
        return []
    shared = [key for key in left[0].at if key in right[0].at]
    partners: dict[tuple[Any, ...], list[Measured]] = {}
    for value in right:
        partners.setdefault(tuple(value.at[key] for key in shared), []).append(value)
    return [(a, b) for a in left for b in partners.get(tuple(a.at[key] for key in shared), [])]
