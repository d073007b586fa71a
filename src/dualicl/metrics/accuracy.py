"""For class labels and text: how often the likeliest of the allowed answers is the clean label."""

from typing import Any, Literal

from dualicl.core.context import Context
from dualicl.core.spec import BadKeyError, Count
from dualicl.metrics.base import Metric, MetricInput, Samples


class Accuracy(Metric):
    kind: Literal["accuracy"] = "accuracy"
    modalities = ("numbers", "text")
    #: For numbered classes: only the first so many may be the answer. By default, all, or 2 on
    #: `in_context` prompts.
    choices: Count | None = None
    #: For numbered classes: each run of so many labels counts as one answer. By default, 1, or the
    #: world's `labels_per_class` on `in_weights` prompts.
    synonyms: Count = 1

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if context.world.signature.has_real_labels:
            raise ValueError("this metric needs class labels, but the world has real ones")
        if not context.world.signature.label_classes:
            for key in sorted(values.keys() - {"kind"}):
                raise BadKeyError(key, "applies to numbered classes, not to text")
        own = [key for key in ("choices", "synonyms") if hasattr(context.prompts, key)]
        return {key: getattr(context.prompts, key) for key in own} | values

    def measure(self, scored: MetricInput) -> Samples:
        answers, truth = scored.prediction.mode(self.choices), scored.clean
        if self.synonyms > 1:
            answers, truth = answers // self.synonyms, truth // self.synonyms
        yield self.kind, answers == truth
