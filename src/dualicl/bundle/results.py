"""Copies a study's results and trained models, such that they open with no store."""

import json
import shutil
import zlib
from pathlib import Path

from dualicl import store
from dualicl.bundle.places import STUDY, Places, settled, specs_of
from dualicl.bundle.privacy import without_paths
from dualicl.core.errors import DamagedFile
from dualicl.pipeline.ledger import RESULTS, Ledger
from dualicl.plan.pipeline import Pipeline
from dualicl.report.assembly import study_files
from dualicl.report.layout import PROVENANCE, SECTION, WEIGHTS, section_of
from dualicl.store import contents
from dualicl.store.atomic import as_json, write_json
from dualicl.training.layout import RESUME_STATE
from dualicl.usercode.files import UserFile

#: It quotes the queries.
QUOTING = "answers.parquet"


def current_experiments(pipeline: Pipeline, ledger: Ledger) -> list[str]:
    """Those whose results are all published. Results that the study would change are refused."""
    found = []
    for name, section in pipeline.sections.items():
        own = {file: Path(at) for file, (of, at, _) in ledger.files.items() if of == name and at}
        published = {folder for file, folder in own.items() if (RESULTS / file).exists()}
        is_whole = (RESULTS / name / PROVENANCE).exists()
        if is_whole and published == {job.folder for job in section.targets()}:
            found.append(name)
        elif published:
            raise ValueError(
                f"{RESULTS / name} is not what the study gives now; run the study first, or choose "
                "other experiments with --only"
            )
    if not found:
        raise ValueError(f"{RESULTS.absolute()} has no results of this study; run it first")
    return found


def copy_results(pipeline: Pipeline, names: list[str], places: Places, folder: Path) -> list[str]:
    """Copy those experiments' results, and return a sentence on each thing that is left out."""
    ledger, left_out, files = Ledger.read(), [], {}
    for name, origin in ledger.files.items():
        if origin[0] not in names:
            continue
        if not ledger.owns(name):
            raise DamagedFile(RESULTS / name, "run the study again")
        if name.endswith(QUOTING) and _reads_data_sets(pipeline, origin[0], places):
            left_out.append(f"{RESULTS / name} is left out, as it quotes a data set.")
        else:
            files[name] = _portable(RESULTS / name, places)
    for name in names:  # the study's words may have changed since
        outline = without_paths(pipeline.sections[name].copies[-1]["outline"], places)
        section = section_of(outline, json.loads(files[f"{name}/{SECTION}"]))
        files[f"{name}/{SECTION}"] = as_json(section).encode()
    records = (r for name in names for r in json.loads(files[f"{name}/{PROVENANCE}"]))
    left_out += dict.fromkeys(f"Warning: {w}" for r in records for w in r.get("warnings", ()))
    absent = [name for name in pipeline.sections if name not in names]
    left_out += [f"Not yet run: {', '.join(absent)}."] * bool(absent)
    files |= study_files(without_paths(pipeline.page, places), files.get)

    for name, content in files.items():
        (folder / RESULTS / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / RESULTS / name).write_bytes(content)
    origins = {name: ledger.files.get(name, ["", "", ""]) for name in files}
    checksums = {name: zlib.crc32(content) for name, content in files.items()}
    Ledger(origins, checksums, made_by=dict.fromkeys(names, STUDY)).write(folder / RESULTS)

    jobs = {key: job for name in names for key, job in pipeline.sections[name].jobs().items()}
    for job in (job for job in jobs.values() if job.stage == "train"):
        sources = (job.folder, RESULTS / WEIGHTS / job.key)
        if not (source := next(filter(contents.is_intact, sources), None)):
            raise ValueError(
                f"the weights of {job.label} are missing from {job.folder}, or damaged"
            )
        _copy_training(source, folder / RESULTS / WEIGHTS / job.key, places)
    return left_out


def _reads_data_sets(pipeline: Pipeline, name: str, places: Places) -> bool:
    specs = specs_of(pipeline.sections[name].experiment)
    return any(isinstance(s, UserFile) and places.is_data_set(settled(s.location)) for s in specs)


def _portable(path: Path, places: Places) -> bytes:
    content = path.read_bytes()
    if path.suffix != ".json":
        return content
    data = json.loads(content)
    cleaned = without_paths(data, places)
    return content if cleaned == data else as_json(cleaned).encode()


def _copy_training(source: Path, target: Path, places: Places) -> None:
    """With its last state, from which a run with more steps can go on."""
    record = store.read_json(source / store.RECORD)
    for name in (*record["files"], store.DESCRIPTION, RESUME_STATE):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".json") and "/" not in name:
            (target / name).write_bytes(_portable(source / name, places))
        elif (source / name).exists():
            shutil.copyfile(source / name, target / name)
    write_json(target / store.RECORD, without_paths(record, places) | contents.inventory(target))
