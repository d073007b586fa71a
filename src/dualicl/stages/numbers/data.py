"""Draws prompts of numbers, as whole sequences; of a designed sample it keeps the recipe."""

from dualicl.stages.base import JobContext, restore
from dualicl.store import prompt_store


def run(job: JobContext) -> dict[str, str]:
    source, seed = restore("prompts", job.params["prompts"]), job.params["seed"]
    if job.params["form"] == "sequences":
        prompt_store.write_sequences(job.folder, source.samples(seed), source.k)
    else:
        prompt_store.write_recipe(job.folder, {"prompts": job.params["prompts"], "seed": seed})
    return {"stream": source.stream(seed, job.params["form"])}
