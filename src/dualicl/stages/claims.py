"""Gives each of an experiment's claims its verdict."""

from typing import Annotated

from dualicl.claims.base import MAX_LEFT_OUT, Claim, most_left_out
from dualicl.core.prediction import LEFT_OUT, TOO_FEW
from dualicl.core.records import Row
from dualicl.results.margins import MARGINS, closest
from dualicl.results.opening import open_results
from dualicl.results.selection import Results, distinct, select
from dualicl.stages.base import JobContext, JobSpec, of_kind
from dualicl.store import tables
from dualicl.store.atomic import write_json


class ClaimsJob(JobSpec):
    stage = "claims"

    claims: dict[str, Annotated[Claim, of_kind("claims")]]
    #: The study's, unless the prompts are from a file, where another seed is no fresh evidence.
    seed: int | None

    def run(self, job: JobContext) -> None:
        rows = self.judge(open_results(job.inputs["table"]))
        tables.write(job.folder, "claims", rows)
        write_json(job.folder / MARGINS, {row["name"]: closest(row["margins"]) for row in rows})

    def judge(self, results: Results) -> list[Row]:
        rows = []
        for name, claim in sorted(self.claims.items()):
            row = claim.judge(name, results)
            if (
                row["verdict"] in ("holds", "fails")
                and (share := most_left_out(claim, results)) > MAX_LEFT_OUT
            ):
                row["verdict"] = "inconclusive"
                row["evidence"] += (
                    f". At some k, {share:.0%} of the replies were unparsable, so the means are "
                    "over only some of the prompts. Change the template, or the claim's k"
                )
            if row["verdict"] not in ("holds", "fails"):
                row["scope"] = ""
            row["evidence"] += _on_which_model(claim, row, results)
            row["exploratory"] = claim.is_exploratory(row["verdict"], self.seed)
            if claim.exploratory and not row["exploratory"]:
                row["evidence"] += ". It was written after the numbers of another seed were seen"
            rows.append(row)
        return rows


def _on_which_model(claim: Claim, row: Row, results: Results) -> str:
    """A verdict on a language model is about that model and those tasks, so it names them."""
    facts = select(results.read("facts"), {"series": claim.series(), **claim.where})
    models, tasks, unparsable = (
        distinct(select(facts, {"name": [name]}), "text") for name in ("model", "tasks", LEFT_OUT)
    )
    if not models:
        standing_in = distinct(select(facts, {"name": [TOO_FEW]}), "text")
        text = "".join(f". With {TOO_FEW}, {each}" for each in standing_in)
        return text + (
            ". This is about these weights: other seeds may differ" if row["scope"] else ""
        )
    text = f". Measured with {' and '.join(models)}" + (f" on {'; '.join(tasks)}" if tasks else "")
    text += "".join(f". {count}" for count in unparsable)
    if claim.needs_scale and row["verdict"] in ("fails", "inconclusive"):
        text += f". The effect needs scale: it was published for {claim.needs_scale}. If this "
        text += "model is smaller, the verdict says nothing against that"
    return text
