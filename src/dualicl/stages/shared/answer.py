"""The evaluation stage's work where prompts are text: it has them answered, and scores them."""

from itertools import islice
from typing import Any

from dualicl.core.episodes import Case, blinded
from dualicl.core.records import Row
from dualicl.core.setup import Setup
from dualicl.evaluation.text_scoring import Answered, score_answers
from dualicl.predictors.shared.text import TextPredictor
from dualicl.stages.base import JobContext
from dualicl.store import episode_store, tables


def run(job: JobContext, predictor: TextPredictor) -> dict[str, Any]:
    episodes, ks = episode_store.read_episodes(job.inputs["data"])
    options = job.options
    setup = Setup(
        seed=job.params["seed"],
        device=options["device"],
        store=job.folder.parent.parent,
        run=options["run"],
    )
    facts: dict[str, Any] = {}
    cases = [Case(hidden, k) for hidden in map(blinded, episodes) for k in ks]
    answers = iter(list(predictor.answer(cases, setup, facts)))
    answered = [
        Answered(episode, k, list(islice(answers, len(episode.queries))))
        for episode in episodes
        for k in ks
    ]

    estimates = score_answers(answered)
    scores = [{"metric": m, "k": k, **found._asdict()} for (m, k), found in estimates.items()]
    rows = [
        {"task": episode.task, "seed": episode.seed, "k": k, "query": query.input}
        | {"truth": query.output, "answer": answer.output}
        | {"reply": answer.reply, "too_long": answer.too_long}
        for episode, k, given in answered
        for query, answer in zip(episode.queries, given, strict=True)
    ]
    device = facts.pop("device", "cpu")
    facts["tasks"] = ", ".join(dict.fromkeys(episode.task for episode in episodes))
    tables.write(job.folder, "scores", scores)
    tables.write(job.folder, "answers", rows)
    tables.write(job.folder, "facts", tables.fact_rows(facts) + _troubles(rows))
    return {"device": device}


def _troubles(rows: list[Row]) -> list[Row]:
    found = []
    if ks := sorted({row["k"] for row in rows if row["too_long"]}):
        where = ", ".join(map(str, ks))
        text = f"the prompts fit the model's context; fails at k = {where}, which has no score"
        found.append({"name": "failed condition", "text": text})
    if count := sum(row["answer"] is None and not row["too_long"] for row in rows):
        text = f"{count:,} of {len(rows):,} replies; each also counts as an error"
        found.append({"name": "unparsable replies", "text": text})
    return found
