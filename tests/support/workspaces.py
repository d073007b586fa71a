"""Runs real Snakemake on a scratch folder, and tells which jobs computed something."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import yaml

ROOT = Path(__file__).parents[2]
CHECKOUT = ("Snakefile", "config.yaml", "workflow", "profiles", "src")


class Workspace:
    """A study, its store and its results. With `own_code`, also a copy of the code to edit."""

    def __init__(self, folder, own_code=False, module="snakemake"):
        self.module = module
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.root = self.folder if own_code else ROOT
        for name in CHECKOUT if own_code else ():
            if not (self.folder / name).exists():
                copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
                copy(ROOT / name, self.folder / name)

    def write(self, study):
        text = study if isinstance(study, str) else yaml.safe_dump(study, sort_keys=False)
        (self.folder / "study.yaml").write_text(text, encoding="utf-8")

    def command(self, *arguments):
        study = self.folder / "study.yaml"
        chosen = ["--configfile", str(study)] if study.exists() else []
        places = ["--snakefile", str(self.root / "Snakefile"), "--directory", str(self.folder)]
        if self.module == "dualicl":
            return [sys.executable, "-m", "dualicl", "run", *chosen, *places[2:], "-c2", *arguments]
        return [sys.executable, "-m", "snakemake", *chosen, *places, "--cores=2", *arguments]

    def start(self, *arguments, env=None):
        """Start Snakemake in a process group of its own."""
        hidden = ("DISPLAY", "WAYLAND_DISPLAY", "PYTHONPATH")
        env = {"PYTHONPATH": str(self.root / "src")} | (env or {})
        return subprocess.Popen(
            self.command(*arguments),
            cwd=self.folder,
            env={k: v for k, v in os.environ.items() if k not in hidden} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell that runs the tests in the background has them ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *arguments, succeeds=True, env=None):
        """Run to the end, and count the jobs that computed, by stage."""
        before = self.records()
        process = self.start(*arguments, env=env)
        self.output = process.communicate(timeout=1200)[0]
        self.status = process.returncode
        assert (process.returncode == 0) == succeeds, self.output
        after = self.records()
        return Counter(path.parts[-3] for path in after if after[path] != before.get(path))

    def listed_rules(self):
        """Of the jobs in the last dry run."""
        return Counter(re.findall(r"^(?:local)?rule (\w+):", self.output, re.MULTILINE))

    def log(self):
        """Those of its jobs."""
        return "".join(path.read_text() for path in sorted(self.folder.glob("_work/logs/**/*.log")))

    def records(self):
        return {p: p.stat().st_mtime_ns for p in self.folder.glob("store/*/*/record.json")}

    def jobs(self, stage):
        return sorted(path.parent for path in self.folder.glob(f"store/{stage}/*/job.json"))

    def record(self, job):
        return json.loads((job / "record.json").read_text(encoding="utf-8"))

    def table(self, experiment, name="curves"):
        return pq.read_table(self.folder / "results" / experiment / f"{name}.parquet").to_pylist()


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found
