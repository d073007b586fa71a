"""`results/` follows the latest run, and loses no file of the user's."""

import json
from pathlib import Path

import pytest
from examples import study
from in_process import curve, prepare, publish_all, run_study, write_study

from dualicl.pipeline import execution

EXACT = {"predictors": {"bayes": "bayes"}, "figures": {}, "bounds": []}
PAGE = Path("results/report.html")


def write(sigma_w):
    write_study(study(EXACT | {"world.sigma_w": sigma_w})["experiments"]["mine"])


def test_an_older_run_that_ends_last_leaves_the_newer_results():
    write(0.5)
    slow = prepare()
    jobs = slow.start()
    write(0.25)
    run_study()
    newer = curve("bayes"), PAGE.read_bytes()
    for job in jobs:
        execution.run(job.folder)
    lines, succeeded = publish_all(slow)
    slow.alive.close()
    assert succeeded and "taken over" in lines[-1]
    assert (curve("bayes"), PAGE.read_bytes()) == newer
    write(0.5)
    assert not prepare().pending()
    run_study()
    assert curve("bayes") != newer[0]


@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_users_own_page_is_set_aside(after_a_run, capsys):
    write(0.5)
    if after_a_run:
        run_study()
    PAGE.parent.mkdir(exist_ok=True)
    PAGE.write_text("my notes")
    for sigma_w in (0.5, 0.125):
        write(sigma_w)
        run_study()
        assert [path.read_text() for path in PAGE.parent.glob("report.*.html")] == ["my notes"]
    assert "sigma_w = 1/8" in PAGE.read_text() and "report.found.html" in capsys.readouterr().out


def test_an_edited_file_that_goes_out_of_date_gives_up_its_name():
    write(0.5)
    run_study()
    Path("results/numbers.tex").write_text("edited")
    write(0.25)
    run = prepare()
    with run.alive:
        run.start()
    assert [path.name for path in PAGE.parent.glob("*.tex")] == ["numbers.found.tex"]


def test_a_table_takes_its_name_and_what_was_there_is_kept():
    write(0.5)
    run_study()
    first = curve("bayes")
    for text in ("one", "two"):
        Path("results/mine/curves.parquet").write_text(text)
        run_study()
        assert curve("bayes") == first
    kept = {path.read_text() for path in Path("results/mine").glob("curves.found*")}
    assert kept == {"one", "two"}


def test_results_under_a_first_ledger_are_replaced():
    write(0.5)
    run_study()
    ledger = Path("results/.published.json")
    written = json.loads(ledger.read_text())
    files = {name: origin[:2] for name, origin in written["files"].items()}
    checksums = {name: written["checksums"][name] for name in files if name.count("/") != 1}
    ledger.write_text(json.dumps({"format": "published/1", "files": files, "checksums": checksums}))
    before = sorted(Path("results").rglob("*"))
    write(0.125)
    run_study()
    assert sorted(Path("results").rglob("*")) == before and "sigma_w = 1/8" in PAGE.read_text()


def test_a_page_under_a_first_ledger_with_notes_in_it_is_kept():
    write(0.5)
    run_study()
    ledger = Path("results/.published.json")
    # That release copied the page from a job's folder.
    Path("store/report/old").mkdir()
    Path("store/report/old/report.html").write_text(PAGE.read_text())
    files = json.loads(ledger.read_text())["files"] | {PAGE.name: ["", "store/report/old"]}
    ledger.write_text(json.dumps({"files": files}))
    PAGE.write_text(PAGE.read_text() + "my notes")
    write(0.25)
    run_study()
    assert Path("results/report.found.html").read_text().endswith("my notes")
    assert not list(Path("results/mine").glob("*.found*"))


def test_files_in_the_way_of_a_folder_or_of_the_notice_are_kept():
    write(0.5)
    PAGE.parent.mkdir()
    for name in ("mine", "INCOMPLETE.txt"):
        Path("results", name).write_text(name)
    run_study()
    assert curve("bayes")
    assert {path.read_text() for path in PAGE.parent.glob("*.found*")} == {"mine", "INCOMPLETE.txt"}
