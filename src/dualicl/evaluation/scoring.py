"""Scores a predictor on a stream of prompts: every metric's mean at every k."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from dualicl.core.blocks import Block
from dualicl.core.errors import JobError
from dualicl.core.estimate import Estimate
from dualicl.core.moments import Moments
from dualicl.core.query_control import QueryControl
from dualicl.metrics.base import Metric, MetricInput, Reference, measure_all
from dualicl.predictors.base import Predict


def score(
    blocks: Iterable[Block],
    predict: Predict,
    metrics: Sequence[Metric],
    references: Mapping[str, Predict],
    seed: int = 0,
    stream: str = "prompts",
    keep: Callable[[MetricInput], None] | None = None,
) -> dict[tuple[str, int], Estimate]:
    """(metric, k) -> estimate. Each reference adds ``gap_to_<name>``, paired prompt by prompt.

    `stream` names the blocks' random numbers, for pairing the estimates with others. `keep`
    is shown every answer.
    """
    totals: dict[tuple[str, int], Moments] = defaultdict(Moments)
    for prompts, clean, design in blocks:
        others = {
            name: other(prompts) for name, other in references.items() if other is not predict
        }
        for position, (k, prediction) in enumerate(zip(prompts.ks, predict(prompts), strict=True)):
            answers = {
                name: Reference(next(others[name]) if name in others else prediction, other)
                for name, other in references.items()
            }
            scored = MetricInput(
                prompts, position, prediction, clean[position], answers, predict, seed
            )
            if keep:
                keep(scored)
            weights, controls = design and design.weights[position], {}
            if design and prediction.slopes:
                control = QueryControl(prediction.slopes, prompts.query(position), design, position)
                controls = dict(pair for metric in metrics for pair in metric.controls(control))
            for name, samples in measure_all(metrics, scored):
                if _may_lack_answers(name, scored):
                    totals[name, k].add_known(samples)
                else:
                    totals[name, k].add(samples, weights, controls.get(name))

    estimates = {key: each.estimate(stream) for key, each in sorted(totals.items()) if each.n > 1}
    for (name, k), estimate in estimates.items():
        if not estimate.is_finite:
            raise JobError(f"{name} at k = {k} is not finite: the predictor gave NaN or overflowed")
    return estimates


def _may_lack_answers(name: str, scored: MetricInput) -> bool:
    """Only where a reply can be unparsable is a NaN left out. Anywhere else it is a fault."""
    compared = (r.prediction for key, r in scored.references.items() if name.endswith(f"_to_{key}"))
    return any(each.unparsable is not None for each in (scored.prediction, *compared))
