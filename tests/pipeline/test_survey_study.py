"""The shipped survey study: all of it runs at smoke scale, and plans at the published sizes."""

import io
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from examples import written_experiments
from in_process import prepare, run_study, write_study
from PIL import Image
from printing import assert_all_fit_a_column
from workspaces import ROOT

from dualicl.core.errors import StudyError
from dualicl.plan.costs import request
from dualicl.store import tables

pytestmark = pytest.mark.slow
SURVEY = ROOT / "workflow" / "studies" / "survey.yaml"
NAMES = {name for name, keys in written_experiments(SURVEY).items() if "workstation" not in keys}
CLASSES = {"kind": "gaussian_classes", "d": 4, "classes": 64, "labels": 4}


def write_omniglot(characters, drawings):
    Path("datasets/omniglot").mkdir(parents=True)
    picture = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).random((105, 105)) > 0.1).save(picture, "png")
    with zipfile.ZipFile("datasets/omniglot/images_all.zip", "w") as archive:
        for number in range(characters * drawings):
            name = f"all/alphabet/character{number // drawings}/{number}.png"
            archive.writestr(name, picture.getvalue())


def check_seeds(pipeline):
    """A comparison between trainings has seeds, or else is about the given runs."""
    compared = 0
    for section in pipeline.sections.values():
        for name, claim in section.experiment.claims.items():
            for part in claim.parts():
                varied = {getattr(part, "along", None)}
                varied |= {key for q in part.quantities().values() for key in q.where | q.control}
                seeds = defaultdict(dict)
                for model in section.table.params.models:
                    rest = tuple(item for item in model["point"].items() if item[0] not in varied)
                    if model["series"] in part.series():
                        seeds[rest][model["name"]] = model["seeds"]
                if rivals := [n for each in seeds.values() if len(each) > 1 for n in each.values()]:
                    assert part.each_seed == (min(rivals) == 1), name
                    compared += 1
    assert compared >= 20


@pytest.mark.parametrize("scale", ["laptop", "workstation"])
def test_comparisons_between_trainings_can_be_decided(scale):
    check_seeds(prepare(SURVEY, scale=scale, device="cpu").pipeline)


def test_every_system_has_a_figure_and_verdicts():
    write_omniglot(20, 1)
    run_study(SURVEY, scale="smoke")
    drawn = {path.parent.name for path in Path("results").glob("*/*.png")}
    judged = {claim["experiment"] for claim in tables.read(Path("results"), "claims")}
    systems = {"ginc", "garg", "akyurek", "attention", "chan", "raventos", "mixers"}
    assert {path.parent.name for path in Path("results").glob("*/curves.parquet")} == NAMES
    assert {name.partition("_")[0] for name in drawn & judged} == systems
    assert_all_fit_a_column(Path("results"))


def test_the_published_sizes_plan_and_probes_get_the_time_that_they_need():
    write_omniglot(1623, 20)
    pipeline = prepare(SURVEY, scale="paper", device="cpu").pipeline
    assert set(pipeline.sections) == NAMES
    check_seeds(pipeline)
    jobs = pipeline.jobs.values()
    probes = [j for j in jobs if j.stage == "evaluate" and j.label.startswith("akyurek_probes")]
    assert min(request(job).runtime for job in probes) > 24 * 60


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        (
            {
                "world": CLASSES,
                "prompts": {"kind": "in_context", "world": CLASSES | {"classes": 8}},
            },
            "classes: must be as in training",
        ),
        ({"world": CLASSES, "prompts": "in_context", "metrics": "risk"}, "needs real labels"),
        (
            {
                "world": {"kind": "linear_functions", "d": 2},
                "prompts": "prior",
                "metrics": "error_rate",
            },
            "needs class labels",
        ),
    ],
)
def test_a_pairing_that_would_mislead_is_refused(experiment, message):
    write_study(experiment | {"predictors": {"net": "transformer"}})
    with pytest.raises(StudyError, match=message):
        prepare()


def test_a_pools_centres_can_be_drawn():
    pool = {"kind": "linear_mixture", "pool": {"size": 3, "d": 2}, "sigma_mu": 0, "sigma_w": 0}
    write_study(
        {
            "world": pool,
            "prompts": {"kind": "prior", "k": 1, "count": 2},
            "figures": {"g": "geometry"},
        }
    )
    run_study()
    assert len(tables.read(Path("results/mine"), "geometry")) == 6
    assert Path("results/mine/g.png").exists()
