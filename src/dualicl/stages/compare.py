"""Scores one predictor's stored answers in text against others', so that no model is asked."""

from dualicl.core.episodes import Answer
from dualicl.evaluation.text_scoring import Answered, by_case, score_answers
from dualicl.stages.base import JobContext, JobSpec
from dualicl.store import episode_store, tables


class CompareJob(JobSpec):
    stage = "compare"

    references: list[str]

    def run(self, job: JobContext) -> None:
        cases, names = episode_store.read_cases(job.inputs["data"]), self.references
        stored = []
        for source in ("answers", *(f"answers of {name}" for name in names)):
            rows = tables.read(job.inputs[source], "answers")
            stored.append(
                by_case(cases, (Answer(r["answer"], too_long=r["too_long"]) for r in rows))
            )
        answered = [
            Answered(case, own, dict(zip(names, others, strict=True)))
            for case, own, *others in zip(cases, *stored, strict=True)
        ]
        tables.write(job.folder, "scores", tables.score_rows(score_answers(answered, [])))
