"""Validates one experiment at every point of its sweep."""

from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from dualicl.core.context import Context
from dualicl.core.loader import kind_class, kinds, load
from dualicl.core.spec import BadKeyError, Spec, suggest
from dualicl.evaluation.diagnosis import is_diagnosable
from dualicl.figures.shared.options import Style
from dualicl.implied.families import AnyPriorRequest, PriorRequest, family_for
from dualicl.plan.catalogue import catalogue_of
from dualicl.plan.measures import assign_metrics, assign_references, read_list
from dualicl.plan.messages import within
from dualicl.plan.modalities import MODALITIES, form_of_arrays
from dualicl.plan.names import check_file_names
from dualicl.plan.point import DIAGNOSIS, MAX_ANALYSED_GROUPS, Point
from dualicl.plan.published import Published
from dualicl.plan.standard_claims import standard_claims
from dualicl.plan.variation import sweep_points
from dualicl.predictors.base import Predictor
from dualicl.predictors.shared.trained import Trained
from dualicl.prompts.base import PromptSource
from dualicl.report.number import NamedNumber
from dualicl.report.table import Table
from dualicl.results.selection import Catalogue, Label, Names, describe, one_or_many
from dualicl.worlds.base import World

MAX_KEPT_PREDICTIONS = 30_000_000


def _number_or_its_name(given: Any) -> Any:
    return {"of": given} if isinstance(given, str) else given


class ExperimentFile(Spec):
    """An experiment as it is written."""

    #: Its heading in the report. By default, its name.
    title: str = ""
    #: What it asks, for the report.
    description: str = ""
    #: The pretraining distribution.
    world: Any
    #: The test distribution.
    prompts: Any
    #: Name: predictor. All get the same prompts. By default, `bayes`; in text, a language model.
    predictors: dict[str, Any] = {"bayes": "bayes"}  # noqa: RUF012 (pydantic copies defaults)
    #: Predictors against which every other is scored, as ``gap_to_<name>``.
    compare_with: Names = ()
    #: What to measure besides the risks and gaps, which always are.
    metrics: Any = ()
    #: Theorems to compute.
    bounds: Any = ()
    #: Whether to find the ascent, the best k and the crossover of a linear or Markov mixture.
    diagnosis: bool = True
    #: Predictors whose prior is fitted.
    implied_prior: AnyPriorRequest | None = None
    #: `predictions` writes every prediction, up to 30 million. The prompts are then sequences.
    keep: Annotated[tuple[Literal["predictions"], ...], BeforeValidator(one_or_many)] = ()
    #: Dotted key: its values. Every combination runs.
    sweep: dict[str, Any] = {}  # noqa: RUF012
    #: Name: figure; ``{}`` gives none. By default, `curves`, and `calibration` and `implied_prior`
    #: where they apply.
    figures: dict[str, Any] | None = None
    #: Name: claim; ``{}`` gives none. By default, the standard claims.
    claims: dict[str, Any] | None = None
    #: Name: a table for a paper; ``{}`` gives none. By default, one named `summary`.
    tables: dict[str, Table] = {"summary": Table()}  # noqa: RUF012
    #: Name: a number for a paper's text, which gets a LaTeX macro.
    numbers: dict[str, Annotated[NamedNumber, BeforeValidator(_number_or_its_name)]] = {}  # noqa: RUF012
    #: Name: a curve that others measured.
    published: dict[str, Published] = {}  # noqa: RUF012

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Any) -> dict[str, Any]:
        return {key: value for key, value in values.items() if value is not None}


@dataclass(frozen=True)
class Experiment:
    name: str
    description: str
    points: list[Point]
    figures: dict[str, Any]
    claims: dict[str, Any]
    published: dict[str, Published]
    title: str
    tables: dict[str, Table]
    numbers: dict[str, NamedNumber]
    #: The names of its predictors, bounds and published curves.
    series: frozenset[str]

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(n for p in self.points for n in p.notices))

    @property
    def remarks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(remark for p in self.points for remark in p.remarks()))

    @property
    def swept(self) -> list[str]:
        return list(self.points[0].labels)


def read_experiment(name: str, given: object, context: Context, style: Style) -> Experiment:
    """`style` is the study's."""
    written = ExperimentFile.model_validate(given)
    if "predictors" not in written.model_fields_set:
        modality = MODALITIES[_class_of("worlds", written.world, World).modality]
        written = written.model_copy(update={"predictors": dict(modality.default_predictors)})
    points = []
    for labels, varied in sweep_points(dict(written), written.sweep):
        try:
            points.append(_read_point(labels, ExperimentFile(**varied), context))
        except BadKeyError as error:
            if error.key in labels:
                raise BadKeyError(f"sweep.{error.key}", error.cause) from None
            note = f" (with {describe(labels)})" if labels and points else ""
            raise BadKeyError(error.key, error.cause + note) from None

    if (kept := sum(point.answers for point in points if point.keep)) > MAX_KEPT_PREDICTIONS:
        raise BadKeyError(
            "keep", f"{kept:,} predictions are past the limit of {MAX_KEPT_PREDICTIONS:,}"
        )
    catalogue = catalogue_of(points)
    for series in written.published.keys() & catalogue.series.keys():
        raise BadKeyError(f"published.{series}", "a predictor or a bound has the same name")
    quoted = {series: frozenset(curve.values) for series, curve in written.published.items()}
    catalogue = catalogue._replace(series={**catalogue.series, **quoted})
    figures = _standard_figures(points, catalogue) if written.figures is None else written.figures
    with within("figures"):
        check_file_names(figures)
    figures = {
        stem: figure.model_copy(update={"style": figure.style.added_to(style, catalogue.series)})
        for stem, figure in _read_entries("figures", figures, catalogue).items()
    }
    claims = written.claims
    if claims is None:
        predictors = {name: p for point in points for name, p in point.predictors.items()}
        bounds, worlds = points[0].bounds, [point.world for point in points]
        claims = standard_claims(_exact_name(points), predictors, bounds, catalogue, worlds)
    claims = _read_entries("claims", claims, catalogue)
    _check_report(written, claims, figures, catalogue)
    return Experiment(
        name,
        written.description.strip(),
        points,
        figures,
        claims,
        written.published,
        written.title,
        written.tables,
        written.numbers,
        frozenset(catalogue.series),
    )


def _check_report(
    written: ExperimentFile, claims: dict[str, Any], figures: dict[str, Any], catalogue: Catalogue
) -> None:
    for name, claim in claims.items():
        if claim.figure not in (None, *figures):
            hint = suggest(claim.figure, figures) if figures else "the experiment has none"
            raise BadKeyError(f"claims.{name}.figure", f"no figure '{claim.figure}'; {hint}")
    for key in ("tables", "numbers"):
        with within(key):
            check_file_names(getattr(written, key))
        for name, entry in getattr(written, key).items():
            with within(key, name):
                entry.check(catalogue)


def _standard_figures(points: list[Point], catalogue: Catalogue) -> dict[str, Any]:
    every = (metric for point in points for own in point.metrics.values() for metric in own)
    also = sorted({metric.name for metric in every if metric.kind in ("python", "position")})
    kinds = {"calibration": "coverage", "implied_prior": "prior_unexplained"}
    further = {kind: kind for kind, metric in kinds.items() if metric in catalogue.metrics}
    return {"curves": {"kind": "curves", "also": also}} | further


def _class_of(family: str, given: Any, base: type) -> Any:
    """Of a part as it is written. What is wrong with that is left to its validation."""
    kind = given.get("kind") if isinstance(given, dict) else given
    return kind_class(family, kind) if kind in kinds(family) else base


def _exact_name(points: list[Point]) -> str | None:
    """A predictor that is the true posterior throughout the sweep."""
    for name in points[0].predictors:
        if all(
            p.predictors.get(name, "") == p.references.get(name, {}).get("bayes") for p in points
        ):
            return name
    return None


def _read_entries(family: str, entries: dict[str, Any], catalogue: Catalogue) -> dict[str, Any]:
    checked = {}
    for name, given in entries.items():
        with within(family, name):
            checked[name] = load(family, given)
            checked[name].check(catalogue)
    return checked


def _read_point(labels: dict[str, Label], written: ExperimentFile, context: Context) -> Point:
    with within("world"):
        world = load("worlds", written.world, context)
    is_read = any(
        _class_of("predictors", p, Predictor).reads_text for p in written.predictors.values()
    )
    context = replace(context, world=world, is_written_out=is_read)
    modality = MODALITIES[world.modality]
    with within("prompts"):
        prompts = load("prompts", written.prompts, context)
        if prompts.signature != world.signature:
            raise ValueError(f"these are {prompts.signature}, but the world has {world.signature}")
    if written.keep and not modality.has_arrays:
        raise BadKeyError("keep", "is for numbers: answers.parquet always has those in text")
    if written.implied_prior:
        with within("implied_prior"):
            _check_prior_request(written.implied_prior, written, world, prompts)
    for key in (key for key in ("keep", "implied_prior") if getattr(written, key)):
        if prompts.form == "statistics":
            raise BadKeyError(key, "needs whole sequences, and the prompts' form is statistics")
        prompts = prompts.model_copy(update={"form": "sequences"})
    context = replace(context, prompts=prompts)

    if not written.predictors:
        raise BadKeyError("predictors", "is empty; name at least one, or leave the key out")
    predictors = _read_predictors(written.predictors, context)
    if written.bounds and world.groups > MAX_ANALYSED_GROUPS:
        raise BadKeyError("bounds", f"are limited to worlds of {MAX_ANALYSED_GROUPS} groups")
    bounds = {bound.name: bound for bound in read_list("bounds", written.bounds, context)}
    taken = {*bounds, DIAGNOSIS} if modality.has_arrays else {*bounds}
    for name in taken & predictors.keys():
        raise BadKeyError(f"predictors.{name}", "a bound or the diagnosis has the same name")

    with within("metrics"):
        standard = modality.standard_metrics(context, predictors)
    metrics = assign_metrics(written.metrics, standard, predictors, context)
    asked = {name: "metrics" for own in metrics.values() for m in own for name in m.references}
    asked |= dict.fromkeys(written.compare_with, "compare_with")
    references = assign_references(asked, predictors, context)
    for metric in (metric for chosen in metrics.values() for metric in chosen):
        if metric.paired_names(["other"]) and not any(references.values()):
            raise BadKeyError("metrics", f"{metric.kind} compares predictors: set compare_with")
    with within("prompts"):
        compared = {name: other for group in references.values() for name, other in group.items()}
        every = compared | predictors
        form = form_of_arrays(prompts, every, metrics) if modality.has_arrays else "sequences"
    diagnosed = written.diagnosis and world.groups <= MAX_ANALYSED_GROUPS
    diagnosed = diagnosed and is_diagnosable(world, prompts)
    parts = predictors, metrics, references, bounds
    extras = diagnosed, tuple(set(written.keep)), written.implied_prior
    return Point(labels, world, prompts, form, *parts, *extras)


def _read_predictors(written: dict[str, Any], context: Context) -> dict[str, Predictor]:
    """One that starts from another's weights comes after that one."""
    origins = {
        name: [given["init"]]
        for name, given in written.items()
        if issubclass(_class_of("predictors", given, Predictor), Trained)
        if isinstance(given, dict) and given.get("init") in tuple(written)
    }
    try:
        order = list(
            TopologicalSorter({n: origins.get(n, []) for n in sorted(written)}).static_order()
        )
    except CycleError as error:
        raise BadKeyError(f"predictors.{error.args[1][0]}.init", "leads back to itself") from None
    found: dict[str, Predictor] = {}
    for name in order:
        origin = found[origins[name][0]] if name in origins else None
        with within("predictors", name):
            found[name] = load("predictors", written[name], replace(context, origin=origin))
    return found


def _check_prior_request(
    request: PriorRequest, written: ExperimentFile, world: World, prompts: PromptSource
) -> None:
    if not request.of:
        raise ValueError("names no predictor")
    for name in set(request.of) - written.predictors.keys():
        raise ValueError(f"no predictor '{name}'; {suggest(name, written.predictors)}")
    family = family_for(request, world.signature, world.memory)
    family.check(min(prompts.count, request.prompts), prompts.k)
