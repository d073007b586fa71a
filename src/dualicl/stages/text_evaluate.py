"""Has one predictor answer the stored queries, and keeps its answers beside their scores."""

from typing import Annotated, Any, Literal

from dualicl.core.episodes import Answer, blinded
from dualicl.core.records import Row
from dualicl.evaluation.text_scoring import Answered, by_case, score_answers
from dualicl.metrics.base import Metric
from dualicl.predictors.shared.text import TextPredictor
from dualicl.stages.base import JobContext, of_kind
from dualicl.stages.shared.predicting import AnyPredictor, PredictingJob, sharing_gpus
from dualicl.store import episode_store, tables


class TextEvaluateJob(PredictingJob):
    stage = "evaluate"

    modality: Literal["text"] = "text"
    predictor: Annotated[TextPredictor, of_kind("predictors")]
    #: Always empty: a `CompareJob` reads the stored answers instead.
    references: dict[str, AnyPredictor]
    metrics: list[Annotated[Metric, of_kind("metrics")]]

    def run(self, job: JobContext) -> dict[str, Any]:
        cases = episode_store.read_cases(job.inputs["data"])
        facts: dict[str, Any] = {}
        probing = any(metric.kind == "right_probability" for metric in self.metrics)
        hidden = [blinded(case, probing) for case in cases]
        with sharing_gpus(job):
            predictions = by_case(cases, self.predictor.answer(hidden, self.setup(job), facts))

        estimates = score_answers(map(Answered, cases, predictions), self.metrics)
        rows = [
            {"task": episode.task, "seed": episode.seed, "k": k, "query": query.input}
            | {"truth": query.output, "answer": answer.output}
            | {"reply": answer.reply, "too_long": answer.too_long}
            for (episode, k, _), given in zip(cases, predictions, strict=True)
            for query, answer in zip(episode.queries, given.answers, strict=True)
        ]
        answers = [answer for given in predictions for answer in given.answers]
        device = facts.pop("device", "cpu")
        facts["tasks"] = ", ".join(dict.fromkeys(case.episode.task for case in cases))
        tables.write(job.folder, "scores", tables.score_rows(estimates))
        tables.write(job.folder, "answers", rows)
        tables.write(
            job.folder, "facts", tables.fact_rows(facts) + _troubles(rows, answers, probing)
        )
        return {"device": device}


def _troubles(rows: list[Row], answers: list[Answer], probing: bool) -> list[Row]:
    found = []
    if probing and not any(answer.probabilities or answer.too_long for answer in answers):
        text = (
            "the model gives its answers' probabilities, for right_probability; it does not in a "
            "chat, on a server without logprobs, or when it writes out an option"
        )
        found.append({"name": "failed condition", "text": text})
    if ks := sorted({row["k"] for row in rows if row["too_long"]}):
        where = ", ".join(map(str, ks))
        text = f"the prompts fit the model's context; fails at k = {where}, which has no score"
        found.append({"name": "failed condition", "text": text})
    if count := sum(a.output is None and not (a.too_long or a.filtered) for a in answers):
        text = f"{count:,} of {len(rows):,} replies; each also counts as an error"
        if cut_off := sum(answer.cut_off for answer in answers):
            text += f". {cut_off:,} ran out of tokens: raise the predictor's max_tokens"
        found.append({"name": "unparsable replies", "text": text})
    if count := sum(answer.filtered for answer in answers):
        text = f"{count:,} of {len(rows):,} queries; each also counts as an error"
        found.append({"name": "stopped by a content filter", "text": text})
    return found
