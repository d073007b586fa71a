"""Picks rows of the result tables by their swept values; figures and claims both do."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BeforeValidator

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, parse_number, suggest

Label = bool | int | float | str
T = TypeVar("T")


def canonical(value: Any) -> Any:
    """One spelling for each number, at any depth; other text stays as it is."""
    if isinstance(value, list):
        return [canonical(item) for item in value]
    if isinstance(value, dict):
        return {key: canonical(item) for key, item in value.items()}
    try:
        number = parse_number(value)
    except ValueError:
        return value
    return int(number) if number.is_integer() else number


def one_or_many(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def as_text(value: Any) -> str:
    """The label of a swept value that is no single number, such as a list."""
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _as_labels(given: Any) -> list[Any]:
    values = map(canonical, one_or_many(given))
    return [as_text(value) if isinstance(value, list | dict) else value for value in values]


def _as_one_label(given: Any) -> list[Any]:
    if len(labels := _as_labels(given)) != 1:
        raise ValueError("a control is one value of the sweep; write a list as [[1, 0]]")
    return labels


Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]
#: Swept key -> the value, or values, to keep.
Where = dict[str, Annotated[tuple[Any, ...], BeforeValidator(_as_labels)]]
#: Swept key -> its value without the intervention.
Control = dict[str, Annotated[tuple[Any, ...], BeforeValidator(_as_one_label)]]
#: How the swept keys end that name a language model.
MODEL_KEYS = (".model", ".model.name")
#: How far the nearest snapshot may be from the share of training that is asked for.
PROGRESS_TOLERANCE = 0.1


class Results(NamedTuple):
    """One experiment's tables."""

    read: Callable[[str], list[Row]]
    swept: list[str]
    #: Series -> its role and its title.
    series: Mapping[str, Mapping[str, str]] = {}


class Catalogue(NamedTuple):
    """What an experiment's tables will hold, known before anything is computed."""

    swept: Mapping[str, Sequence[Label]]
    #: Series -> its metrics.
    series: Mapping[str, frozenset[str]]
    #: The dimensions of its worlds, for those that have centres to draw.
    dimensions: frozenset[int] = frozenset()
    #: The series that also give facts: numbers that do not depend on k.
    with_facts: frozenset[str] = frozenset()
    #: For each trained series at each point of the sweep, the shares of training that are scored.
    progress: Sequence[tuple[str, Sequence[float]]] = ()
    ks: frozenset[int] = frozenset()
    #: The parameters of each language model, by its name, if they are known.
    sizes: Mapping[str, int | None] = {}

    @property
    def metrics(self) -> frozenset[str]:
        return frozenset().union(*self.series.values())

    def check_swept(self, key: str, name: str | None) -> None:
        if name is not None and name not in self.swept:
            hint = suggest(name, self.swept) if self.swept else "the experiment has no sweep"
            raise BadKeyError(key, f"'{name}' is not a swept key; {hint}")

    def check_sized(self, size: str, names: Iterable[str]) -> None:
        """One of these series must have that fact."""
        known = self.sizes if size == "parameters" else {}
        if not (known or any(size in self.series[name] for name in names)):
            raise BadKeyError("along", f"no predictor here is a model whose {size} are counted")
        for name in (name for name, parameters in known.items() if not parameters):
            raise BadKeyError(
                "along", f"the size of {name} is unknown: it is not downloaded, and not in its name"
            )

    def check_positive(self, key: str, where: Where) -> None:
        values = where.get(key) or self.swept.get(key, [key])
        if bad := [v for v in values if type(v) not in (int, float) or float(v) <= 0]:
            raise BadKeyError("along", f"a power law needs positive numbers, not {show(bad[0])}")

    def check_where(self, where: Mapping[str, Sequence[Any]], key: str = "where") -> None:
        for name, values in where.items():
            self.check_swept(key, name)
            for value in values:
                if value not in self.swept[name]:
                    raise BadKeyError(f"{key}.{name}", f"the sweep has no value {value!r}")

    def check_one_value_each(self, where: Where, *but: str | None) -> None:
        """For what has no way to tell the points of a sweep apart."""
        for key, values in self.swept.items():
            if key not in but and len(where.get(key, values)) > 1:
                raise BadKeyError("where", f"choose one value of {key}")

    def check_ks(self, ks: Iterable[object]) -> None:
        for k in ks:
            if self.ks and k not in self.ks:
                raise BadKeyError("k", f"{k} is not among the prompts' k")

    def check_progress(self, key: str, names: Iterable[str], share: float) -> None:
        for name, shares in self.progress:
            if name in names and min(abs(p - share) for p in shares) > PROGRESS_TOLERANCE:
                raise BadKeyError(
                    key, f"'{name}' is not scored near {show(share)} of its training; set snapshots"
                )

    def check_metrics(self, key: str, patterns: Iterable[str], series: Sequence[str]) -> None:
        """Each pattern must match a metric of one of `series`, or of any if there are none."""
        names = {metric for name in series or self.series for metric in self.series[name]}
        for pattern in patterns:
            if not any(fnmatchcase(name, pattern) for name in names):
                raise BadKeyError(
                    key, f"'{pattern}' is not measured here; {suggest(pattern, names)}"
                )

    def check_series(self, key: str, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.series:
                raise BadKeyError(key, f"there is no series '{name}'; {suggest(name, self.series)}")


def select(rows: Iterable[Row], where: Mapping[str, Sequence[Any]]) -> list[Row]:
    return [row for row in rows if all(row[key] in values for key, values in where.items())]


def group_by(items: Iterable[T], key: Callable[[T], Any]) -> dict[Any, list[T]]:
    """The items with each value of `key`, in the order in which they appear."""
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def by_columns(rows: Iterable[Row], keys: Sequence[str]) -> dict[Any, list[Row]]:
    return group_by(rows, lambda row: tuple(map(row.get, keys)))


def during_training(
    curves: list[Row], trained: list[Row], swept: Sequence[str], share: float | None
) -> list[Row]:
    """`curves`, with each model's rows replaced by its snapshot nearest to `share`, or by all.

    It is decided point by point, as a sweep can vary a series' steps and even its kind.
    """
    models = by_columns(trained, ("series", *swept))
    rows: list[Row] = []
    replaced = set()
    for row in curves:
        place = tuple(row[key] for key in ("series", *swept))
        if place not in models:
            rows.append(row)
        elif place not in replaced:
            replaced.add(place)
            shares = distinct(models[place], "progress")
            if share is not None:
                shares = [min(shares, key=lambda progress: abs(progress - share))]
            rows += select(models[place], {"progress": shares})
    return rows


def matching_metrics(rows: Iterable[Row], patterns: Iterable[str]) -> list[str]:
    """Pattern by pattern, and shorter names first, so that weight_2 comes before weight_10."""
    names = sorted(distinct(rows, "metric"), key=lambda name: (len(name), name))
    return [name for pattern in patterns for name in names if fnmatchcase(name, pattern)]


def distinct(rows: Iterable[Row], key: str) -> list[Any]:
    """The values of a column, in the order in which they first appear."""
    return list(dict.fromkeys(row[key] for row in rows))


def bayes_first(rows: Iterable[Row]) -> list[str]:
    """Their series in the default order: Bayes, and then by name."""
    return sorted(distinct(rows, "series"), key=lambda series: (series != "bayes", series))


def show(value: object) -> str:
    """A swept value as a person would write it: 1/81 rather than 0.012345679."""
    if not isinstance(value, float):
        return str(value)
    fraction = Fraction(value).limit_denominator(4096)
    short = f"{value:.4g}"
    clearer = float(short) != value or (fraction.numerator == 1 and len(short) > 3)
    return str(fraction) if clearer and float(fraction) == value else short


def describe(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {show(value)}" for key, value in point.items())
