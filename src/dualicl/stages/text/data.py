"""Draws each seed's demonstrations and queries."""

from dualicl.stages.base import JobContext, restore
from dualicl.store import episode_store


def run(job: JobContext) -> None:
    source = restore("prompts", job.params["prompts"])
    episode_store.write_episodes(job.folder, source.episodes(job.params["seed"]), source.k)
