"""Every fenced block in the documentation is tried, and every relative link leads somewhere.

A page's blocks are taken in order, in one scratch folder that has the checkout's `examples`,
`profiles` and `workflow`. The fence's language says what happens, and any other language fails:

python, pycon  It runs, as a script or a doctest. The page's blocks share their variables.
yaml           It is planned as written, then run small: at `smoke` scale, with few prompts and
               steps. A fragment is first merged into a study: its keys may be those of the top
               level, of an experiment, or (with `kind`) of a world.
sh             A real shell runs it, with only the programs that doc_examples.py lists. `dualicl`
               runs in this process, and its studies run small. Shipped studies, dry runs and runs
               with a profile are parsed and planned, as are `snakemake` and what `make -n` would
               start. `fetch`, `pip install` and `sudo` are checked for what they name.
text           Output, data or a formula. Only lines that start with `$ dualicl` are parsed.

A comment directly above a block, such as `<!-- example: file=net.py -->`, holds these marks:

file=NAME      Also save the block under this name, for later blocks. Any language may be saved.
under=KEYS     The fragment belongs under these keys of an experiment, as in `under=predictors`.
plan           Plan its studies but do not run them: they need a GPU, a server or minutes.
llm            Plan its studies; `make test-llm` also runs them, with a local language model.
full           Run its studies at their written size, because later blocks depend on the numbers.
profile        The YAML is part of a Snakemake profile, and goes to Snakemake's parser.
skip="WHY"     Do nothing with it.

Files that a page names but does not show come from `GIVEN`, or from a block inside an HTML comment.
"""

import shutil
import sys
from pathlib import Path

import pytest
from doc_examples import SMALL_EXPERIMENT, Examples
from in_process import dualicl, write_study
from markdown_pages import anchors, blocks, relative_links
from workspaces import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = sorted(ROOT.glob("docs/reference/*.md"))
#: (page, language): the test that runs these blocks, and checks what they print.
ELSEWHERE = {
    ("tutorial.md", "sh"): "tests/cli/test_tutorial.py",
    ("python-api.md", "pycon"): "tests/api/test_notebook.py",
}
STORED = ROOT / "tests" / "fixtures" / "release-0.3"


def starter_prompts_and_included_studies():
    dualicl("init")
    for name in ("world.yaml", "prompts.csv"):
        shutil.copy(STORED / name, name)
    shutil.copy("prompts.csv", "prompts.parquet")  # the contents tell the format, not the name
    Path("models").mkdir()
    for name in ("baselines", "models/transformers"):
        study = f"experiments: {{{Path(name).name}: {SMALL_EXPERIMENT}}}"
        Path(f"{name}.yaml").write_text(study, encoding="utf-8")


def results_of_figure_5():
    shutil.copytree(STORED / "results" / "mine", "results/figure_5")


def reviews_and_metaicl_files():
    rows = [(f"Film {i} was {('dull', 'fun')[i % 2]}.", ("bad", "good")[i % 2]) for i in range(200)]
    lines = ["review,verdict", *map(",".join, rows)]
    Path("reviews.csv").write_text("\n".join(lines), encoding="utf-8")
    for i, name in enumerate(("100_train", "13_train", "100_test")):
        lines = [
            f'{{"input": "{text}", "output": "{label}", "options": ["bad", "good"]}}'
            for text, label in rows[16 * i : 16 * i + 16]
        ]
        Path(f"sick_16_{name}.jsonl").write_text("\n".join(lines), encoding="utf-8")


GIVEN = {
    "language-models.md": reviews_and_metaicl_files,
    "results.md": results_of_figure_5,
    "study-file.md": starter_prompts_and_included_studies,
}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def try_page(page, monkeypatch, with_language_models=False):
    for folder in ("examples", "profiles", "workflow"):
        shutil.copytree(ROOT / folder, folder)
    GIVEN.get(page.name, lambda: None)()
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    if not with_language_models:  # they are then only planned, which imports none of the extra
        monkeypatch.setattr("dualicl.core.extras.is_installed", lambda module: True)
    examples = Examples(with_language_models)
    for block in blocks(page):
        if (page.name, block.language) not in ELSEWHERE:
            try:
                examples.check(block)
            except BaseException as error:
                error.add_note(f"In the block at {page.name}:{block.line}")
                raise


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_examples_work(page, monkeypatch):
    try_page(page, monkeypatch)


@pytest.mark.llm
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "example: llm" in page.read_text("utf-8")], ids=name_of
)
def test_a_pages_language_models_run(page, monkeypatch):
    try_page(page, monkeypatch, with_language_models=True)


def test_the_blocks_left_to_other_tests_have_them():
    for (page, _), test in ELSEWHERE.items():
        assert page in (ROOT / test).read_text(encoding="utf-8")


def broken_links(page):
    for link in relative_links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES + REFERENCE, ids=name_of)
def test_a_pages_links_resolve(page):
    assert not list(broken_links(page))


def test_broken_links_are_found():
    page = Path("page.md")
    text = '# A `b_c`, d\n[1](#a-b_c-d) [2](page.md#gone) ![3](gone.png) <img src="lost.png">'
    page.write_text(text, encoding="utf-8")
    assert list(broken_links(page)) == ["page.md#gone", "gone.png", "lost.png"]


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("```\ndualicl run\n```", "language"),
        ("<!-- example: skip -->\n```sh\nfalse\n```", "reason"),
        ("<!-- example: plann -->\n```sh\ntrue\n```", "unknown marks"),
        ("```python\nimport dualicl\ndualicl.posteriour\n```", "posteriour"),
        ("```pycon\n>>> 1 + 1\n3\n```", "doctest"),
        ("```yaml\npredictors: {mine: rigde}\n```", "rigde"),
        ("```yaml\nmodel: a/b\npredictors: {mine: language_model}\n```", "mark it"),
        ("```sh\ndualicl run --set experiments.mine.wrld=1\n```", "status 2"),
        ("```sh\ndualicl run --dry-runn\n```", "status 2"),
        ("```sh\ndualicl fetch sicc\n```", "sicc"),
        ("```sh\nmake surveys\n```", "surveys"),
        ("```sh\npip install '.[lmm]'\n```", "lmm"),
        ("```sh\nunlisted-program\n```", "not found"),
    ],
)
def test_a_wrong_example_fails(block, message, monkeypatch):
    write_study(SMALL_EXPERIMENT)
    Path("page.md").write_text(block, encoding="utf-8")
    with pytest.raises(Exception, match=message):
        try_page(Path("page.md"), monkeypatch)
