"""Dai et al.'s Rec2FTP: of the mistakes that fine-tuning fixes, the share that context fixes."""

from typing import Any, Literal, cast

import numpy as np

from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_answers import OfAnswers
from dualicl.predictors.base import Predictor
from dualicl.predictors.shared.text import TextPredictor


class Rec2Ftp(OfAnswers):
    """Also gives ``rec2ftp_baseline`` (the same share of all zero-shot mistakes),
    ``zero_shot_accuracy`` and ``in_context_accuracy``.
    """

    kind: Literal["rec2ftp"] = "rec2ftp"
    needs = "fine_tuned"

    def applies_to(self, predictor: Predictor) -> bool:
        return cast(TextPredictor, predictor).has_rivals

    def names(self, world: Any) -> tuple[str, ...]:
        return ("zero_shot_accuracy", "in_context_accuracy", "rec2ftp", "rec2ftp_baseline")

    def measure(self, scored: MetricInput) -> Samples:
        truth, given = scored.clean, self.given(scored)
        zero_shot, in_context = (
            truth == [answer.rivals[name] for answer in given.answers]
            for name in ("zero_shot", "in_context")
        )
        yield "zero_shot_accuracy", zero_shot
        yield "in_context_accuracy", in_context
        yield "rec2ftp", np.where(~zero_shot & (given.mode() == truth), in_context, np.nan)
        yield "rec2ftp_baseline", np.where(zero_shot, np.nan, in_context)
