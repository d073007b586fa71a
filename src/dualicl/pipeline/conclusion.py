"""What a run says before it starts, and at its end: the verdicts, and what failed and why."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dualicl import store
from dualicl.pipeline import history, publish
from dualicl.pipeline.ledger import RESULTS, Ledger
from dualicl.pipeline.run import Run, causes
from dualicl.plan import reuse
from dualicl.plan.costs import announce
from dualicl.plan.job import Job
from dualicl.report import findings
from dualicl.report.layout import PAGE, SECTION
from dualicl.results.markup import as_plain

MAX_LISTED = 20


class Conclusion(NamedTuple):
    lines: list[str]
    succeeded: bool


def overview(pending: list[Job], jobs: list[Job]) -> list[str]:
    return [announce(pending, len(jobs)), *reuse.notices(pending, jobs)]


def conclude(run: Run, errors: bool = False) -> Conclusion:
    """`errors` is whether Snakemake saw any. It then leaves out the rule `report`."""
    lines = at_most(list(dict.fromkeys(_warnings(run))), "warnings are in provenance.json")
    failed = causes(run.pipeline.sections) if errors else {}
    if errors:
        publish.publish_report(failed)
    ledger, results = Ledger.read(), RESULTS.absolute()
    if ledger.latest != run.name:
        lines.append(f"A later run has taken over {results}. This one's work is in the store.")
        errors = bool(failed)
    elif not ledger.owns(PAGE):  # a file was the target
        lines.append(f"The results are in {results}. The rest of the study is still to be run.")
    else:
        if earlier := run.manifest["page"]["failures"]:
            lines.append(f"Still incomplete from an earlier run: {', '.join(earlier)}.")
        lines += [*_verdicts(run, ledger), f"The results are in {results}"]
        lines.append(f"Start with {results / PAGE}")
    return Conclusion([*lines, *publish.shortfall(failed, len(run.pipeline.sections))], not errors)


def _verdicts(run: Run, ledger: Ledger) -> list[str]:
    """Every claim of a small study; of a large one, the findings and what did not hold."""
    judged = [name for name in run.pipeline.sections if ledger.owns(f"{name}/{SECTION}")]
    claims = [
        claim | {"experiment": name}
        for name in judged
        for claim in store.read_json(RESULTS / name / SECTION)["claims"]
    ]
    is_small = len(claims) <= MAX_LISTED
    listed = [c for c in claims if is_small or findings.outcome(c) not in ("holds", "misprinted")]
    names = [findings.scoped(findings.OUTCOMES[findings.outcome(c)][0], c) for c in listed]
    rows = [
        as_plain(f"{claim['experiment']}.{claim['name']}: {claim['claim']}") for claim in listed
    ]
    width = max(map(len, names), default=0)
    rows = [f"  {name:<{width}}  {row}" for name, row in zip(names, rows, strict=True)]
    total = len(run.pipeline.study.names)
    found = findings.summarise(claims, run.pipeline.page["options"], len(judged), total)
    return [
        *(f"{as_plain(s.lead)} {s.detail}" for s in found),
        *at_most(rows, "are in the report"),
    ]


def at_most(lines: Sequence[str], where: str) -> list[str]:
    more = len(lines) - MAX_LISTED
    return [*lines[:MAX_LISTED], f"  {more} more {where}."] if more > 0 else list(lines)


def _warnings(run: Run) -> Iterator[str]:
    """They hold for as long as the stored result is used, so every run repeats them."""
    for job in run.pipeline.jobs.values():
        for warning in history.read_if_whole(job.folder / store.RECORD).get("warnings", ()):
            yield f"Warning: {warning}"
