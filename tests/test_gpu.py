"""Runs the `gpu` tests on the simulated device, which needs a process of its own."""

import os
import subprocess
import sys

import pytest
import torch
from workspaces import ROOT

pytestmark = pytest.mark.skipif(
    torch.cuda.is_available() or bool(torch.version.cuda and not os.getenv("CI")),
    reason="the simulated device is for a CPU build of torch",
)


@pytest.mark.parametrize(
    "marks",
    [pytest.param("not llm", marks=pytest.mark.slow), pytest.param("llm", marks=pytest.mark.llm)],
)
def test_the_gpu_tests_pass_on_the_simulated_device(tmp_path, marks):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "simulated_cuda"]
    command += ["-m", f"gpu and not real_gpu and {marks}", f"--basetemp={tmp_path / 'tests'}"]
    # Collecting all the other files would take as long as these tests.
    command += [
        path
        for path in ROOT.glob("tests/*/test_*.py")
        if "mark.gpu" in (text := path.read_text(encoding="utf-8"))
        and (marks == "llm" or "mark.llm" not in text)
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout.splitlines()[-1]
