"""The tutorial's commands, run as they stand, do what its text says."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from in_process import curve
from workspaces import ROOT


@pytest.mark.slow
def test_the_tutorial_goes_from_a_prior_to_a_verdict_a_calibration_and_an_implied_prior():
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    commands = 'python() { "$PYTHON" "$@"; }; dualicl() { python -m dualicl "$@"; }\n'
    outputs = []
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        done = subprocess.run(
            ["sh", "-ec", commands + block],
            env=os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT / "src")},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        outputs.append(done.stdout.splitlines())
    _, predicted, _, _, first_claims, plan, second_claims, of_laws, implied = outputs

    _, k, prediction, p1, _ = predicted[-1].split(",")
    assert (k, float(prediction) < 0, float(p1) > 0.9) == ("2", True, True)
    verdicts = [ast.literal_eval(lines[-1])["verdict"] for lines in (first_claims, second_claims)]
    assert verdicts == ["fails", "holds"]
    assert plan[1].startswith("evaluate") and "my_model.py" in plan[1]
    assert {"sure_is_calibrated fails", "humble_is_calibrated holds"} <= set(of_laws)
    assert {"sure_is_bayes_optimal fails", "humble_is_bayes_optimal fails"} <= set(of_laws)
    assert curve("sure", "coverage", "my_law") == pytest.approx([0.6] * 16, abs=0.06)
    assert {"calibration", "implied_prior"} < {p.stem for p in Path("results/my_law").glob("*.png")}
    assert implied[-1] == "1 0.5"
    assert "Risk ascends" in Path("results/report.html").read_text(encoding="utf-8")
