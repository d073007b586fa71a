"""Draws prompts of numbers, as whole sequences or as their sufficient statistics."""

from dualicl.stages.base import JobContext, restore
from dualicl.store import prompt_store


def run(job: JobContext) -> dict[str, str]:
    source, seed = restore("prompts", job.params["prompts"]), job.params["seed"]
    if job.params["form"] == "sequences":
        prompt_store.write_sequences(job.folder, source.samples(seed), source.k)
    else:
        blocks = source.blocks(seed, "statistics")
        prompt_store.write_statistics(job.folder, blocks, source.k, source.signature.d)
    return {"stream": source.stream(seed, job.params["form"])}
