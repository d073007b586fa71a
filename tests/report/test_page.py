"""What the report says, and that it says it from the verdicts."""

import csv
import io
import json
import re
from base64 import b64decode
from pathlib import Path

import pytest
import yaml
from examples import EXPERIMENT
from in_process import curve, prepare, run_study, write_study
from workspaces import ROOT

from dualicl.core.errors import StudyError
from dualicl.report.assembly import study_files
from dualicl.report.findings import summarise
from dualicl.results.margins import closest

NAMES = {"paper": "the paper", "models": "the models"}
EXACT = {key: EXPERIMENT[key] for key in ("world", "prompts")} | {"diagnosis": False}
SMALL = {"kind": "below", "left": "bayes.risk", "right": 100}
FIGURES = {
    "weights": {"kind": "curves", "panels": [{"metric": "weight_*"}]},
    "risk": {"kind": "curves", "caption": r"With \(\sigma_w\)."},
}


def page():
    return Path("results/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("about", "verdicts", "lead", "counts"),
    [
        ("paper", "holds holds not_applicable", "paper holds$", "3 claims.*2 hold.*1 does not"),
        ("paper", "holds fails", "holds in part", "2 claims.*1 holds.*1 fails"),
        ("paper", "holds inconclusive", "Nothing .*contradicts", "1 is inconclusive"),
        ("paper", "fails fails", "does not hold", "Both .*fail"),
        ("paper", "inconclusive", "Nothing is decided", "inconclusive"),
        ("misprint", "fails", "are misprinted", "one .*fails as printed"),
        ("misprint", "holds", "No misprint", "one .*holds"),
        ("correction", "holds holds", "corrections hold$", "Both .*hold"),
        ("correction", "holds fails", "Not every", "1 fails"),
        ("models", "holds holds fails", "mostly", "2 hold"),
        ("models", "holds fails", "fall short", "1 fails"),
    ],
)
def test_the_findings_follow_the_verdicts(about, verdicts, lead, counts):
    claims = [{"about": about, "verdict": v, "exploratory": False} for v in verdicts.split()]
    (found,) = summarise(claims, NAMES)
    assert re.search(lead, found.lead.rstrip(".")) and re.search(counts, found.detail)


def findings_of(*rows):
    claims = [
        {"about": about, "verdict": verdict, "source": source, "exploratory": False}
        for about, verdict, source in rows
    ]
    return [f"{found.lead} {found.detail}" for found in summarise(claims, NAMES)]


def test_a_false_theorem_is_named_and_its_correction_does_not_clear_it():
    rows = [("paper", "holds", "Figure 1")] * 30
    rows += [("paper", "fails", "Lemma 3."), ("correction", "holds", "Lemma 3, corrected")]
    paper, correction = findings_of(*rows)
    assert re.search(r"in part.*: Lemma 3\. .*31 claims.*30 hold.*1 fails", paper)
    assert "Figure 1" not in paper
    assert "hold" in correction and "fail" not in correction
    assert "Lemma 3" not in findings_of(*rows, ("paper", "fails", ""))[0]  # it would omit one


@pytest.mark.parametrize(("verdict", "is_qualified"), [("fails", True), ("holds", False)])
def test_a_confirmed_misprint_qualifies_the_papers_finding(verdict, is_qualified):
    paper, _ = findings_of(("paper", "holds", ""), ("misprint", verdict, "Eq. 2"))
    assert bool(re.search("holds.*misprints", paper)) == is_qualified


@pytest.mark.slow
def test_topics_keep_their_order_and_a_claim_stands_beside_its_figure():
    claims = {
        "sure": SMALL | {"left": "bayes.weight_1", "about": "paper"},
        "printed": SMALL | {"right": 0, "about": "misprint"},
    }
    first = EXACT | {"metrics": ["weight"], "figures": FIGURES, "claims": claims}
    for name, title, experiments in (("z", "First", {"z": first}), ("a", None, {"a": EXACT})):
        topic = {"title": title, "experiments": experiments}
        Path(f"{name}.yaml").write_text(yaml.safe_dump(topic, sort_keys=False))
    main = {"description": "Why?", "report": {"figure": "z/risk"}, "include": ["z.yaml", "a.yaml"]}
    Path("study.yaml").write_text(yaml.safe_dump(main))
    lines = run_study()
    first_screen, _, rest = page().partition("</header>")
    assert all(text in first_screen for text in ("Why?", "The paper holds,", "<img", "<msub>"))
    marks = (
        ">First</h2>",
        'id="z/weights"',
        'id="z:sure"',
        'id="z/risk"',
        'id="z:printed"',
        ">a</h2>",
    )
    assert sorted(marks, key=rest.index) == list(marks)
    assert 'id="show-misprinted"' in rest and 'id="show-fails"' not in rest
    assert any(line.split()[:4] == ["fails", "as", "printed", "z.printed:"] for line in lines)
    assert 'id=":term-Risk"' in rest and 'id=":term-GINC"' not in rest

    inside = re.search(r'base64,([^"]+)" download="z-risk.csv"', rest)[1]
    rows = list(csv.DictReader(io.StringIO(b64decode(inside).decode())))
    assert [float(row["value"]) for row in rows] == curve("bayes", experiment="z")


def test_rewording_reruns_nothing_and_shows():
    write_study(EXACT | {"figures": {"f": "curves"}, "claims": {"c": SMALL}})
    run_study()
    figures = {"f": {"kind": "curves", "caption": "A caption"}}
    changed = {"figures": figures, "claims": {"c": SMALL | {"about": "paper"}}, "title": "Heading"}
    write_study(EXACT | changed, title="New", report={"terms": {"Foo": "Bar."}})
    assert not prepare().pending()
    run_study()
    assert all(
        text in page() for text in ("A caption", "The paper holds", "Heading", "<dd>Bar.</dd>")
    )


def test_evidence_is_in_words_and_its_margins_are_the_differences():
    claims = {
        "c": SMALL | {"right": 3},
        "named": SMALL | {"left": {"of": "bayes.risk", "called": "it"}},
    }
    write_study(EXACT | {"claims": claims})
    run_study()
    plain, named = json.loads(Path("results/mine/section.json").read_text())["claims"]
    assert re.search(r"k = \d.*risk of Bayes.* [\d.]+ ± [\d.]+.* 3\b", plain["evidence"])
    assert ", it is " in named["evidence"]
    rows = plain["margins"]["rows"]
    assert [row["place"] for row in rows] == ["k = 0", "k = 1", "k = 4"]
    margins = [float(row["text"].partition(" ±")[0]) for row in rows]
    assert margins == pytest.approx([3 - risk for risk in curve("bayes")], abs=0.01)


def test_the_picture_of_many_margins_keeps_those_that_decide():
    margins = [
        {"place": str(n), "value": 1.0, "reach": 0.1, "size": 4.0, "verdict": "holds"}
        for n in range(40)
    ]
    margins[33] |= {"value": -2.0, "verdict": "fails"}
    found = closest(margins)
    assert found["count"] == 40 and len(found["rows"]) == 12
    assert found["rows"][-1]["place"] == "33" and found["rows"][-1]["bar"][0] == -1


@pytest.mark.parametrize(
    ("experiment", "top", "message"),
    [
        (
            {"figures": FIGURES, "metrics": ["weight"]},
            {"report": {"figure": "mine/rsk"}},
            "mine/risk",
        ),
        ({"claims": {"c": SMALL | {"figure": "f"}}}, {}, "no figure 'f'"),
        ({"claims": {"c": SMALL | {"about": "typo"}}}, {}, "'misprint'"),
    ],
)
def test_a_wrong_name_is_refused_in_planning(experiment, top, message):
    write_study(EXACT | experiment, **top)
    with pytest.raises(StudyError, match=message):
        prepare()


def test_a_stored_section_still_makes_a_page():
    write_study(EXACT, title="Stored")
    stored = {"mine/section.json": (ROOT / "tests/fixtures/section-1/section.json").read_bytes()}
    files = study_files(prepare().pipeline.page, stored.get)
    assert (
        b"Picture of its margin" in files["report.html"] and b"mine/start" in files["numbers.tex"]
    )
