"""Draws the evaluation prompts that all of an experiment's predictors share."""

from dualicl.stages.base import JobContext, restore
from dualicl.store import episode_store, prompt_store


def run(job: JobContext) -> None:
    source, seed = restore("prompts", job.params["prompts"]), job.params["seed"]
    if job.params["form"] == "episodes":
        episode_store.write_episodes(job.folder, source.episodes(seed), source.k)
    elif job.params["form"] == "sequences":
        prompt_store.write_sequences(job.folder, source.samples(seed), source.k)
    else:
        blocks = source.blocks(seed, "statistics")
        prompt_store.write_statistics(job.folder, blocks, source.k, source.signature.d)
