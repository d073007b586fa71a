"""Reads and validates a whole study, so that bad input fails before any job starts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dualicl.core.context import DATASETS, Context, Scale
from dualicl.core.errors import StudyError, Unavailable
from dualicl.core.spec import BadKeyError, Count, Natural, Spec, suggest
from dualicl.figures.shared.options import Style
from dualicl.plan.experiment import Experiment, read_experiment
from dualicl.plan.includes import FORMAT, WrittenStudy, read_with_includes
from dualicl.plan.messages import located, within
from dualicl.plan.names import check_file_names
from dualicl.plan.variation import at_scale, sweep_size, with_value
from dualicl.plan.yaml_file import parse_yaml
from dualicl.report.findings import ReportOptions
from dualicl.results.selection import one_or_many
from dualicl.usercode.files import locate

MAX_EXPERIMENTS = 200
#: Of all sweeps together. It is twice the limit on jobs, since points may share their jobs.
MAX_POINTS = 10_000


def _names(given: Any) -> list[str]:
    """A list, or names with commas between them."""
    listed = [str(item) for item in one_or_many(given) if item is not None]
    names = [name.strip() for item in listed for name in item.split(",") if name.strip()]
    if listed and not names:
        raise ValueError("names no experiment")
    return names


class Settings(Spec):
    """The top-level keys that the command line can set too."""

    #: Seeds prompts and training. Experiments share it, so their sampling errors are correlated.
    seed: Natural = 0
    #: The sizes to use: for tests, for a laptop, with longer trainings, or as published (for GPUs).
    scale: Scale = "laptop"
    #: Where models run. `auto` takes a GPU for the jobs that gain by it.
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    #: How many prompts a model is given at a time in evaluation. By default, it suits the model.
    evaluation_batch: Count | None = None
    #: What must be unchanged for a stored training to be used again: its parameters and the code
    #: that determines it, or only its parameters and your own code. `behaviour` means `source`.
    reuse: Literal["source", "parameters", "behaviour"] = "source"
    #: The folder of data sets. By default, `datasets` beside the store.
    data: str | None = None
    #: The language model of every predictor that names none.
    model: Any = None
    #: Run these experiments alone, and leave the others' results in place. By default, all.
    only: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()
    #: The size, fonts, labels and colours of all figures.
    style: Style = Style()


class StudyFile(Settings):
    #: The version of this file format.
    format: Count = Field(FORMAT, le=FORMAT)
    #: Heads the report or, in an included file, its part of the report.
    title: str = "dualicl study"
    #: What the study asks, in a few sentences under that title.
    description: str = ""
    #: The rest of the report's first screen.
    report: ReportOptions = ReportOptions()
    #: Ignored: a place for YAML anchors.
    define: Any = None
    #: Name: experiment. A name becomes a folder in `results`.
    experiments: dict[str, Any]


@dataclass(frozen=True)
class Study:
    title: str
    settings: Settings
    experiments: dict[str, Experiment]
    #: The experiments that cannot run with what is at hand, each with its reasons.
    left_out: dict[str, tuple[str, ...]]
    description: str
    report: ReportOptions
    #: Its files, and their keys with the command line's changes.
    written: WrittenStudy
    #: Of every experiment at this scale, whether or not it runs.
    names: frozenset[str]

    def notices(self) -> list[str]:
        """Each thing that is missing or worth a remark, and which experiments it affects."""
        affected: dict[str, dict[str, list[str]]] = {}
        without = {name: experiment.notices for name, experiment in self.experiments.items()}
        remarks = {name: experiment.remarks for name, experiment in self.experiments.items()}
        sorts = {"Run without it": without, "Left out": self.left_out, "This concerns": remarks}
        for heading, reasons in sorts.items():
            for name in sorted(reasons):
                for reason in reasons[name]:
                    affected.setdefault(reason, {}).setdefault(heading, []).append(name)
        return [
            " ".join([reason, *(f"{head}: {', '.join(names)}." for head, names in found.items())])
            for reason, found in affected.items()
        ]


def read_study(
    path: Path,
    settings: Mapping[str, Any] | None = None,
    overrides: Sequence[str] = (),
    narrow: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Study:
    """`settings` replace top-level keys; each of `overrides` is ``dotted.path=value``.

    `narrow` picks the part of the written study that is to be validated.
    """
    defaults = {key: field.default for key, field in StudyFile.model_fields.items()}
    written = read_with_includes(path, defaults)
    data = in_file = written.data
    with located("the command line", {}):
        Settings.model_validate(settings or {})
        data = data | dict(settings or {})
        for override in overrides:
            key, equals, text = override.partition("=")
            if not equals:
                raise ValueError(f"write {override!r} as key=value")
            with within(key):
                if key.strip().partition(".")[0] == "include":
                    raise ValueError("can be set only in the study file")
                value = parse_yaml(text, f"the value of {key}").data
                if key.strip().startswith("model."):
                    data = data | {"model": _model_keys(data)}
                data = with_value(data, key.strip().split("."), value)
        data |= _paths_from_here({k: v for k, v in data.items() if v is not in_file.get(k)})
    with located(str(path), written.places):
        return _validate(replace(written, data=narrow(data)), path.parent.absolute())


def _model_keys(data: dict[str, Any]) -> Any:
    """The study's model at its scale, as keys that can be changed."""
    model = at_scale({"model": data.get("model")}, data.get("scale", "laptop")).get("model")
    return {"name": model} if isinstance(model, str) else model or {}


def _paths_from_here(typed: dict[str, Any]) -> dict[str, Any]:
    """Folders on the command line start where the store is, not beside the study file."""
    folders: dict[str, Any] = {}
    if isinstance(data := typed.get("data"), str):
        with within("data"):
            folders["data"] = str(_data_folder(data, None))
    if "model" in typed:
        folders["model"] = _model_from(Path(), typed["model"])
    return folders


def _model_from(folder: Path, model: Any) -> Any:
    """`model`, with an absolute name if it names a folder that is found from `folder`."""
    keys = model if isinstance(model, dict) else {"name": model}
    if (
        isinstance(name := keys.get("name"), str)
        and (folder / name).is_dir()
        and "server" not in keys
    ):
        return keys | {"name": str((folder / name).absolute())}
    return model


def _data_folder(named: str | None, context: Context | None) -> Path:
    try:
        folder = DATASETS.absolute() if named is None else locate(named, context)
    except ValueError as error:
        raise ValueError(str(error).replace("no file", "no folder", 1)) from None
    if folder.is_file():
        raise ValueError(f"{folder} is a file; name the folder that holds the data sets")
    return folder


def _check_points(experiments: dict[str, Any]) -> None:
    """Counting them takes a moment, and validating them may take minutes."""
    points = 0
    for name, experiment in experiments.items():
        with within(name):
            points += sweep_size(experiment)
    if points > MAX_POINTS:
        raise ValueError(f"{points:,} swept points in all are past the limit of {MAX_POINTS:,}")


def _chosen(written: StudyFile, scaled: dict[str, Any]) -> dict[str, Any]:
    for name in written.only:
        if name not in written.experiments:
            hint = suggest(name, written.experiments)
            raise StudyError(f"the study has no experiment '{name}'; {hint}")
        if name not in scaled:
            raise StudyError(f"{name} does not run at scale {written.scale}; set another scale")
    return {name: given for name, given in scaled.items() if name in (written.only or scaled)}


def _check_names(written: StudyFile, experiments: dict[str, Experiment]) -> None:
    """Those that the style and the report give. Only a study that is whole can tell."""
    if experiments.keys() != written.experiments.keys():
        return
    written.style.check_series({name for each in experiments.values() for name in each.series})
    figures = [f"{name}/{figure}" for name, each in experiments.items() for figure in each.figures]
    if written.report.figure not in (None, *figures):
        hint = suggest(written.report.figure, figures) if figures else "the study has none"
        raise BadKeyError("report.figure", f"there is no figure {written.report.figure}; {hint}")


def _validate(files: WrittenStudy, folder: Path) -> Study:
    written = StudyFile.model_validate(files.data)
    if not 1 <= len(written.experiments) <= MAX_EXPERIMENTS:
        raise BadKeyError("experiments", f"needs at least 1, and the limit is {MAX_EXPERIMENTS}")
    with within("data"):
        datasets = _data_folder(written.data, Context(folder=folder))
    model = at_scale({"model": written.model}, written.scale).get("model")
    context = Context(written.scale, folder, data=datasets, model=model)
    experiments, left_out = {}, {}
    with within("experiments"):
        check_file_names(written.experiments)
        scaled = at_scale(written.experiments, written.scale, named=True)
        if not scaled:
            raise ValueError(f"none is at scale {written.scale}; set the scale that they name")
        names, scaled = frozenset(scaled), _chosen(written, scaled)
        _check_points(scaled)
        for name, given in scaled.items():
            own = context
            if (start := files.file_of(name).parent.absolute()) != folder:
                own = replace(context, folder=start, model=_model_from(folder, model))
            try:
                with within(name):
                    experiments[name] = read_experiment(name, given, own, written.style)
            except Unavailable as reason:
                left_out[name] = reason.args
    if not experiments:
        reasons = dict.fromkeys(reason for found in left_out.values() for reason in found)
        raise StudyError("\n".join(["no experiment can run.", *reasons]))
    settings = Settings(**{key: getattr(written, key) for key in Settings.model_fields})
    _check_names(written, experiments)
    about = written.description.strip(), written.report
    return Study(written.title, settings, experiments, left_out, *about, files, names)
