"""What the Snakefile asks of a run: its rules' inputs and needs, and the start and the end."""

import atexit
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from dualicl.core.errors import StudyError
from dualicl.core.spec import suggest
from dualicl.pipeline import carried, failures
from dualicl.pipeline.conclusion import at_most, conclude, overview
from dualicl.pipeline.progress import Progress
from dualicl.pipeline.reasons import Baseline
from dualicl.pipeline.run import ONE_STUDY, Run
from dualicl.pipeline.signals import ended_by_sigterm, pass_on_stop_signals
from dualicl.pipeline.terminal import LOGS, Watch, say
from dualicl.plan import costs
from dualicl.plan.batches import KEYED, LINKS, Batch, rule_of
from dualicl.plan.job import Job
from dualicl.store.atomic import write_text
from dualicl.usercode.reads import begin_run

#: Where a study is written that came as a module's ``config:``. Its paths start in this folder.
MODULE_STUDY = Path(".dualicl-study.yaml")
#: In estimated seconds: less is not worth another process.
SHORTEST_SHARE = 10


class Session:
    def __init__(
        self,
        files: Sequence[Path],
        config: Mapping[str, Any],
        cores: int = 1,
        output: Any = None,
        is_forced: Callable[[Batch], bool] = lambda _: False,
        is_module: bool = False,
    ) -> None:
        """`output` has Snakemake's settings for the terminal. A job on a cluster has none."""
        self.cores, self.output, self.is_forced, self.is_module = (
            cores,
            output,
            is_forced,
            is_module,
        )
        self.has_started = self.is_executed = self.is_due = False
        #: The batches that Snakemake has asked about, and so that its targets need.
        self._asked: set[Batch] = set()
        with _or_exit():
            if output:
                _check_not_repeated(sys.argv)
                carried.restore()
                begin_run()
            if is_module and ("experiments" in config or "include" in config):
                if output:
                    write_text(MODULE_STUDY, yaml.safe_dump(dict(config), sort_keys=False))
                files, config = [MODULE_STUDY], {}
            self.run = Run.from_command_line(files, config)
            if output:
                self.is_due = self.run.write_plans()
                for notice in self.run.pipeline.notices:
                    say(f"dualicl: {notice}", error=True)
        sections = self.run.pipeline.sections
        self.experiments = list(sections)
        self.figures = [
            {"experiment": name, "figure": stem}
            for name in sections
            for stem in sections[name].figures
        ]
        topics = self.run.pipeline.page["topics"]
        #: The experiments without a training, in the order of the report.
        self._exact = [
            name
            for name in (name for topic in topics for name in topic["experiments"])
            if name in sections and all(j.stage != "train" for j in sections[name].jobs().values())
        ]

    def batch(self, rule: str, *wildcards: str) -> Batch:
        wildcards = wildcards[: 2 if rule == "figure" else 1]
        with _or_exit():
            if (rule, *wildcards) in self.run.batches:
                return self.run.batches[rule, *wildcards]
            if rule in KEYED:
                raise StudyError(
                    f"the study has no job {wildcards[0]}. If it was queued, the study file or the "
                    "code changed meanwhile: run the study again"
                )
            known = ["/".join(key[1:]) for key in self.run.batches if key[0] == rule]
            name = "/".join(wildcards)
            raise StudyError(f"the study has no {rule} '{name}'; {suggest(name, known)}")

    def pattern(self, wildcard: str) -> str:
        """A module must leave the other files in ``results/`` to its parent's rules."""
        names = (
            self.experiments if wildcard == "experiment" else [f[wildcard] for f in self.figures]
        )
        return "|".join(map(re.escape, [*names, " "])) if self.is_module else "[^/]+"

    def plan_file(self, is_executed: bool, rule: str, *wildcards: str) -> Path:
        """`is_executed` is false where Snakemake only looks, as for ``--summary``."""
        if is_executed and self.output and not self.is_executed:
            self.is_executed = True
            if self.output.dryrun:  # last, where the list of jobs does not bury it
                atexit.register(self._announce_dry_run)
            else:
                atexit.register(self._if_nothing_ran)
        if rule == "report":
            return self.run.report_plan
        self._asked.add(batch := self.batch(rule, *wildcards))
        return batch.plan_file

    def read_by(self, outputs: str, rule: str, *wildcards: str) -> list[str]:
        """`outputs` is the output of an earlier rule, with its wildcard."""
        batch = self.batch(rule, *wildcards)
        if rule == "table" and batch.experiment in self.run.without_inputs:
            return []
        files = [
            self.batch(of, job.key if of in KEYED else batch.experiment).link
            for reader in batch.jobs
            for job in reader.inputs.values()
            if (of := rule_of(job)) in LINKS
        ]
        return sorted({str(file) for file in files if file and file.parent == Path(outputs).parent})

    def _forced(self) -> list[Batch]:
        return [batch for batch in self._asked if self.is_forced(batch)]

    def _needed(self, jobs: Iterable[Job]) -> list[Job]:
        keys = {job.key for batch in self._asked for job in batch.jobs}
        return [job for job in jobs if job.key in keys]

    def _overview(self, pending: list[Job]) -> list[str]:
        return overview(pending, self._needed(self.run.pipeline.jobs.values()))

    def _announce_dry_run(self) -> None:
        outdated, baseline = self._needed(self.run.pending()), Baseline(self.run.origin)
        reasons = [f"{job.stage} {job.label}  <- {baseline.reason(job)}" for job in outdated]
        why = at_most(reasons, "are listed by `dualicl plan`") if baseline.origin else []
        say(*why, *self._overview(self._needed(self.run.to_run(self._forced()))), error=True)

    def _if_nothing_ran(self) -> None:
        """Snakemake then calls no handler, but what its targets leave out may be stale."""
        if not self.has_started:
            with _or_exit():
                pending = self._needed(self.run.start()) if self.is_due else []
                if not self.is_module:
                    say(*self._overview(pending), "", *conclude(self.run).lines)

    def priority(self, rule: str, *wildcards: str) -> float:
        """Exact results come first, one by one; then trainings, so that no core idles later."""
        experiment = self.batch(rule, *wildcards).experiment if wildcards else ""
        if experiment in self._exact:
            return 1 + len(self._exact) - self._exact.index(experiment)
        return int(rule == "train")

    def threads(self, rule: str, *wildcards: str) -> int:
        """A batch of many jobs gets several processes if there are cores to spare."""
        needs = [costs.cost(job) for job in self.batch(rule, *wildcards).jobs]
        if rule in KEYED:
            return needs[0].threads
        worth = int(sum(need.core_seconds for need in needs) // SHORTEST_SHARE)
        return max(1, min(len(needs), worth, self.cores // len(self.experiments)))

    def request(self, rule: str, key: str, attempt: int, can_share: bool) -> costs.Request:
        return costs.request(self.batch(rule, key).jobs[0], attempt, can_share)

    def _begin(self) -> list[Job]:
        self.has_started = True
        with _or_exit(), ended_by_sigterm():  # it may wait for another run
            jobs = self._needed(self.run.start(self._forced()))
        say(*self._overview(jobs))
        return jobs

    def start_as_module(self) -> bool:
        """Whether it started just now. Snakemake ignores a module's ``onstart``."""
        is_due = self.is_module and self.is_executed and not self.has_started
        if is_due := is_due and not self.output.dryrun:
            self._begin()
        return is_due

    def start(self) -> None:
        if self.output:
            jobs = self._begin()
            self._stop_signals = pass_on_stop_signals()
            self._watch = Watch(Progress(jobs, self.cores), self.output.verbose)
            self._watch.start()

    def finish(self, errors: bool = False) -> None:
        self._watch.stop()
        for name in self._stop_signals:
            say(f"dualicl: stopped by {name}; the same command goes on from here", error=True)
            sys.exit(128 + signal.Signals[name])
        with _or_exit():
            lines, succeeded = conclude(self.run, errors)
        say("", *lines, *([] if succeeded else [f"The logs are in {LOGS.absolute()}"]))
        if errors:  # before Snakemake adds its own last words
            sys.exit(not succeeded)


@contextmanager
def _or_exit() -> Iterator[None]:
    """Snakemake would add a traceback to an exception, and its own lines to an exit."""
    try:
        yield
    except (StudyError, OSError) as error:
        say(f"dualicl: {failures.explain(error)}", error=True)
        os._exit(2)
    except KeyboardInterrupt:
        say("dualicl: interrupted", error=True)
        os._exit(130)


def _check_not_repeated(words: Sequence[str]) -> None:
    """Snakemake silently keeps only the last of a repeated option."""
    given = [word.partition("=")[0] for word in words]
    if sum(word in ("--configfile", "--configfiles") for word in given) > 1:
        raise StudyError(ONE_STUDY)
    if sum(word in ("--config", "-C") for word in given) > 1:
        raise StudyError(
            "give --config once, with all values after it: --config scale=smoke seed=1"
        )
