"""Tries the fenced blocks of one page, in the current folder. tests/test_docs.py has the rules."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import yaml
from in_process import dualicl, prepare, run_study
from snakemake.cli import parse_args, parse_config
from workspaces import ROOT

from dualicl.cli import export, fetch
from dualicl.cli.shared import shipped
from dualicl.cli.shared.study import settings, study_file
from dualicl.plan.costs import cost
from dualicl.plan.study import StudyFile

MARKS = {"file", "under", "plan", "llm", "full", "profile", "skip"}
SMALL_EXPERIMENT = {
    "world": {"kind": "linear_mixture", "arrangement": "tetrahedron", "delta": "1/16"},
    "prompts": {"kind": "prior", "k": {"to": 7}},
    "figures": {},
    "diagnosis": False,
}
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M"
#: A small run has at most these.
CAPS = {"count": 24, "steps": 10}
#: Of one core, by the planner's estimate, which is generous for small jobs.
MOST_SECONDS = 120
#: The shell runs these itself, and hands the next ones to `Examples`. It can find no others.
REAL_PROGRAMS = ("cat", "cp", "cut", "grep", "head", "ls", "mkdir", "mv", "sed", "sort", "tail")
CHECKED_PROGRAMS = ("dualicl", "make", "pip", "pytest", "python", "snakemake", "sudo")
#: A checked program leaves its words in a file, asks on 3, waits on 4, and prints the reply.
PRELUDE = r"""
exec 3>&1 4<&0 >"$TALK/log" 2>&1 </dev/null
hand_over() {
    printf '%s\0' "$PWD" "$@" >"$TALK/words"; echo >&3; read -r _ <&4; cat "$TALK/reply"
}
""" + "".join(f'{name}() {{ hand_over {name} "$@"; }}\n' for name in CHECKED_PROGRAMS)


class Examples:
    def __init__(self, with_language_models):
        self.with_language_models = with_language_models
        self.variables = {"__name__": "__main__"}
        self.marks = {}

    def check(self, block):
        self.marks = block.marks
        assert self.marks.keys() <= MARKS, f"unknown marks {self.marks.keys() - MARKS}"
        if "skip" in self.marks:
            assert self.marks["skip"], 'give the reason: skip="..."'
            return
        if name := self.marks.get("file"):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(block.text, encoding="utf-8")
        if check := getattr(self, f"block_of_{block.language}", None):
            check(block.text)
        else:
            assert name, "name the block's language: python, pycon, yaml, sh, or text for output"

    def block_of_python(self, text):
        exec(compile(text, self.marks.get("file", "<example>"), "exec"), self.variables)

    def block_of_pycon(self, text):
        test = doctest.DocTestParser().get_doctest(text, self.variables, "example", None, 0)
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
        failed, attempted = runner.run(test, clear_globs=False)
        assert attempted and not failed, "the doctest fails"
        self.variables = test.globs

    def block_of_text(self, text):
        for line in re.findall(r"^\$ dualicl (\w+.*)", text, re.MULTILINE):
            words = shlex.split(line, comments=True)
            with patch(f"dualicl.cli.{words[0]}.main"):
                dualicl(*words)

    def block_of_yaml(self, text):
        written = yaml.safe_load(text)
        if "profile" in self.marks:
            return check_profile(written)
        if "under" not in self.marks and written.keys() & {"experiments", "include"}:
            study = text
        else:
            study = yaml.safe_dump(surrounded(written, self.marks.get("under")), sort_keys=False)
        path = Path(self.marks.get("file", "")).parent / "example.yaml"
        path.write_text(study, encoding="utf-8")
        self.study(path, {})

    def block_of_sh(self, text):
        with TemporaryDirectory() as talk:
            for name in REAL_PROGRAMS:
                Path(talk, name).symlink_to(shutil.which(name))
            with subprocess.Popen(
                [shutil.which("sh"), "-ec", PRELUDE + text.replace(".venv/bin/", "")],
                env={"PATH": talk, "TALK": talk},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
            ) as shell:
                for _ in shell.stdout:
                    folder, name, *words = Path(talk, "words").read_text("utf-8").split("\0")[:-1]
                    with chdir(folder):
                        reply = self.program(name, words)
                    Path(talk, "reply").write_text(reply or "", encoding="utf-8")
                    shell.stdin.write(b"\n")
            assert shell.returncode == 0, Path(talk, "log").read_text(encoding="utf-8")

    def program(self, name, words):
        try:
            return getattr(self, name)(words)
        except SystemExit as stop:
            assert not stop.code, f"{name} {shlex.join(words)} exits with status {stop.code}"

    def dualicl(self, words):
        with (
            patch("dualicl.cli.run.main", self.dualicl_run),
            patch.object(export, "study_file", lambda given: self.small(study_file(given))),
            patch.object(fetch, "main", check_data_sets),
        ):
            return dualicl(*words)

    def dualicl_run(self, arguments):
        _, further = parse_args(arguments.rest)
        if arguments.profile:
            check_profile_exists(arguments.profile)
        path = study_file(arguments)
        config = {"set": arguments.set, **settings(arguments)}
        arguments.directory.mkdir(parents=True, exist_ok=True)
        with chdir(arguments.directory):
            if arguments.profile or further.dryrun or is_shipped(path):
                plan(path, config)
            else:
                self.study(path, config)

    def snakemake(self, words, **config):
        if "--profile" in words:  # reading it would need the plugin for Slurm
            at = words.index("--profile")
            check_profile_exists(words[at + 1])
            words = words[:at] + words[at + 2 :]
        _, arguments = parse_args(words)
        (path,) = arguments.configfile or [ROOT / "config.yaml"]
        plan(Path(path).absolute(), parse_config(arguments.config) | config)

    def make(self, words):
        done = subprocess.run(
            ["make", "-n", *words],
            cwd=ROOT,
            env={"PATH": os.environ["PATH"]},  # without the ARGS of a `make test` above
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        for line in re.findall(r"-m dualicl (run .*)", done.stdout):
            self.program("dualicl", shlex.split(line))

    def pip(self, words):
        project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        assert words[0] == "install"
        for extras in re.findall(r"\[(.*?)\]", " ".join(words)):
            for extra in extras.split(","):
                assert extra in project["optional-dependencies"], f"there is no extra {extra}"
        check_in_checkout(word for word in words if word.endswith(".lock"))

    def pytest(self, words):
        check_in_checkout(word.partition("::")[0] for word in words if word.startswith("tests"))

    def sudo(self, words):
        check_in_checkout(words[:1])

    def python(self, words):
        if words[0] == "-m" and words[1] in CHECKED_PROGRAMS:
            return self.program(words[1], words[2:])
        if words[0].startswith("benchmarks/"):
            return check_in_checkout(words[:1])
        assert words[0] != "-", "save the script to a file: standard input is not passed on"
        done = subprocess.run([sys.executable, *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def study(self, path, config):
        jobs = plan(path, config)
        if "plan" in self.marks or ("llm" in self.marks and not self.with_language_models):
            return
        described = str([job.description() for job in jobs])
        assert "'url'" not in described, "it needs a server: mark it plan"
        assert "llm" in self.marks or "'language_model'" not in described, "mark it llm, or plan"
        path = self.small(path)
        config = config if "full" in self.marks else config | {"scale": "smoke"}
        seconds = sum(cost(job).core_seconds for job in plan(path, config))
        assert "llm" in self.marks or seconds < MOST_SECONDS, f"it takes {seconds} s: mark it plan"
        run_study(path, **config)

    def small(self, path):
        if "full" in self.marks or is_shipped(path):
            return path
        study = capped(yaml.safe_load(path.read_text(encoding="utf-8"))) | {"scale": "smoke"}
        small = path.with_suffix(".small.yaml")
        small.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
        return small


def plan(path, config):
    return prepare(path, **config).pending()


def is_shipped(path):
    return path in shipped.studies().values() or shipped.STUDIES in path.as_posix()


def surrounded(fragment, under):
    """A study whose one experiment, `mine`, has the fragment's keys."""
    if under is None and "kind" in fragment:
        under = "world"
    for key in reversed(under.split(".") if under else []):
        fragment = {key: fragment}
    top = {key: value for key, value in fragment.items() if key in StudyFile.model_fields}
    experiment = {key: value for key, value in fragment.items() if key not in top}
    if "model" in top:  # it is validated by the predictors that use it
        experiment.setdefault("predictors", {"model": "language_model"})
    return {"model": SMALL_MODEL, **top, "experiments": {"mine": SMALL_EXPERIMENT | experiment}}


def capped(value, key=None):
    if isinstance(value, dict):
        return {name: capped(inner, name) for name, inner in value.items()}
    if isinstance(value, list) and str(key).endswith(".steps"):  # a sweep
        return list(range(CAPS["steps"], 0, -2))[: len(value)]
    return min(value, CAPS[key]) if key in CAPS and isinstance(value, int) else value


def check_in_checkout(paths):
    for path in paths:
        assert (ROOT / path).exists(), f"the checkout has no {path}"


def check_data_sets(arguments):
    unknown = set(arguments.names) - fetch.TERMS.keys()
    assert not unknown, f"there are no data sets {unknown}"


def check_profile_exists(name):
    assert any((folder / name / "config.yaml").is_file() for folder in (Path(), ROOT / "profiles"))


def check_profile(written):
    with TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(yaml.safe_dump(written), encoding="utf-8")
        parse_args(["--profile", folder])
    rules = "".join(path.read_text("utf-8") for path in ROOT.glob("workflow/rules/*.smk"))
    for rule in written.get("set-resources", ()):
        assert re.search(rf"\b{rule}:", rules), f"there is no rule {rule}"
