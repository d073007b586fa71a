"""The default study from nothing, at smoke scale, through real Snakemake."""

import csv
import re
from base64 import b64decode

import pyarrow.parquet as pq
import pytest
from examples import written_experiments
from matplotlib.image import imread
from printing import assert_all_fit_a_column
from workspaces import ROOT, Workspace

from dualicl.plan.pipeline import plan
from dualicl.plan.study import read_study

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("default study")]
WRITTEN = written_experiments(ROOT / "config.yaml")


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("default"))
    space.run("--config", "scale=smoke")
    space.first_output = space.output
    return space


def test_it_ends_by_saying_where_the_results_are_and_a_rerun_computes_nothing(space):
    assert f"The results are in {space.folder / 'results'}" in space.first_output
    assert "Warning" not in space.first_output and len(space.first_output.splitlines()) <= 60
    assert not space.run("--config", "scale=smoke")


def test_every_figure_is_drawn_and_linked(space):
    results = space.folder / "results"
    page = (results / "report.html").read_text()
    links = set(re.findall(r'href="(?!data:)([^"#]+)"', page))
    pictures = [
        b64decode(data) for data in re.findall(r'src="data:image/png;base64,([^"]+)"', page)
    ]
    assert len(pictures) == page.count("src=") and page.index("<img") < page.index("</header>")
    assert all((results / link).is_file() for link in links)
    for name, experiment in WRITTEN.items():
        for figure in experiment["figures"]:
            assert f"{name}/{figure}.pdf" in links
            assert (results / name / f"{figure}.png").read_bytes() in pictures
            colours = imread(results / name / f"{figure}.png")[..., :3]
            assert (colours.max(axis=2) - colours.min(axis=2) > 0.3).any(), f"{figure} has no data"


def test_every_figure_is_fit_for_a_column(space):
    assert_all_fit_a_column(space.folder / "results")


def test_curves_have_one_row_for_each_series_metric_k_and_swept_value(space):
    for name, experiment in WRITTEN.items():
        keys = ["series", "metric", "k", *experiment.get("sweep", {})]
        rows = space.table(name)
        assert len({tuple(row[key] for key in keys) for row in rows}) == len(rows) > 0
        assert all(row["stderr"] >= 0 and row["n"] >= 0 for row in rows)


def test_every_claim_finds_its_numbers_and_exact_ones_get_their_verdicts(space):
    rows = pq.read_table(space.folder / "results" / "claims.parquet").to_pylist()
    claims = {(row["experiment"], row["name"]): row for row in rows}
    assert len(claims) == sum(len(experiment["claims"]) for experiment in WRITTEN.values()) >= 30
    assert len({row["claim"] for row in rows}) == len(rows)
    assert all(row["source"] and row["evidence"] for row in rows)
    for (experiment, name), row in claims.items():
        if experiment == "printed_formulas":
            assert row["verdict"] == ("holds" if name.endswith("_corrected") else "fails"), row
    # A sweep with one value, as at this scale, has no steps to compare.
    absent = {name for (_, name), row in claims.items() if row["verdict"] == "not_applicable"}
    assert absent == {"harder"}


def test_each_error_counts_once_and_a_false_theorem_counts_against_the_paper(space):
    claims = [claim for experiment in WRITTEN.values() for claim in experiment["claims"].values()]
    misprints = [claim["source"] for claim in claims if claim.get("about") == "misprint"]
    assert misprints == ["Appendix K.2", "Eq. 19"]
    first_screen = (space.folder / "results" / "report.html").read_text().partition("</header>")[0]
    for text in (first_screen, space.first_output):
        assert re.search(r"The paper holds in part\. What fails: .*Lemma K\.1", text)


def test_paper_scale_plans_the_published_grid():
    jobs = plan(read_study(ROOT / "config.yaml", {"scale": "paper"})).jobs.values()
    published = [j for j in jobs if j.stage == "train" and re.match(r"figure_1[012] ", j.label)]
    assert len(published) == 14  # Figures 10 and 11 share the tetrahedron's model for δ = 1/16
    with (ROOT / "data" / "published_settings.csv").open() as file:
        settings = {row["setting"]: float(row["value"]) for row in csv.DictReader(file)}
    for recipe in (job.params.recipe for job in published):
        assert recipe.recipe == "paper"
        assert {name: getattr(recipe, name) for name in settings} == settings
        assert recipe.epoch_steps() == (10_000, 20_000)
    counts = {job.params.prompts.count for job in jobs if job.stage == "data"}
    assert {512_000, 51_200, 256_000} <= counts
