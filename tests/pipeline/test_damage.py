"""One flipped bit in a stored file is noticed when the file is read, and mended."""

from pathlib import Path

import pytest
from examples import study
from in_process import curve, dualicl, prepare, run_study, write_study

from dualicl import load_model, load_results, store
from dualicl.core.errors import DamagedFile
from dualicl.pipeline import execution

EXPERIMENT = study({"figures": {}, "bounds": []})["experiments"]["mine"]


def flip(pattern, share=0.5):
    (path,) = Path().glob(pattern)
    whole = path.read_bytes()
    damaged = bytearray(whole)
    damaged[int(share * len(whole))] ^= 0x40
    path.write_bytes(damaged)
    return path, whole


@pytest.fixture
def first():
    write_study(EXPERIMENT)
    run_study()
    return curve("bayes"), curve("net")


@pytest.mark.parametrize(
    "pattern",
    [
        "store/table/*/curves.parquet",
        "store/data/*/prompts.parquet",
        "store/train/*/model.safetensors",
        "store/report/*/section.json",
        "results/mine/curves.parquet",
    ],
)
@pytest.mark.parametrize("share", [0.01, 0.5])
def test_a_flipped_bit_is_computed_again(first, pattern, share):
    path, whole = flip(pattern, share)
    if "data" in pattern or "train" in pattern:  # they are read only by a new evaluation
        write_study(EXPERIMENT | {"compare_with": ["net"], "metrics": ["weight"]})
    run_study()
    assert path.read_bytes() == whole
    assert (curve("bayes"), curve("net")) == first


def test_a_damaged_description_is_not_run(first):
    (description,) = Path().glob("store/data/*/job.json")
    description.write_text(description.read_text().replace('"seed": 0', '"seed": 1'))
    path, whole = flip("store/data/*/prompts.parquet")
    write_study(EXPERIMENT | {"metrics": ["weight"]})
    run_study()
    assert path.read_bytes() == whole


def test_plan_names_the_damage(first):
    flip("store/table/*/curves.parquet")
    assert "one of its files was deleted or damaged" in dualicl("plan")


def test_damage_after_planning_is_noticed_by_the_job_that_reads(first):
    write_study(EXPERIMENT | {"metrics": ["weight"]})
    run = prepare()
    scheduled = run.start()
    (net,) = [job for job in Path("store/evaluate").glob("*/record.json") if "net" in label(job)]
    path, whole = flip(f"{net.parent}/scores.parquet")
    for job in scheduled:
        execution.run(job.folder)
    run.alive.close()
    assert path.read_bytes() == whole


def label(record):
    return store.read_json(record)["label"]


def test_the_python_api_refuses_damaged_files(first):
    flip("results/mine/curves.parquet")
    with pytest.raises(DamagedFile, match=r"curves\.parquet"):
        load_results("results/mine")
    path, whole = flip("store/train/*/model.safetensors", 0.9)
    with pytest.raises(ValueError, match=r"model\.safetensors is damaged"):
        load_model("results/mine")
    execution.run(path.parent)
    assert path.read_bytes() == whole
