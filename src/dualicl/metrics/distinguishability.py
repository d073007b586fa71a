"""Xie et al.'s signal: how far one example sets the prompts' concept apart from each rival."""

from typing import Any, Literal

import numpy as np

from dualicl.core.context import Context
from dualicl.core.records import Array, Floats
from dualicl.inference import hmm_mixture
from dualicl.inference.hmm_mixture import begin, next_token, read
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.predictors.base import Predictor
from dualicl.prompts.hmm_examples import HmmExamples


class Distinguishability(Metric):
    """``kl_sum_<rival>`` is the left side of their condition; ``log_ratio_<rival>`` is the
    log-likelihood ratio that a prompt's examples deliver, for each, after the jumps between them.
    """

    kind: Literal["distinguishability"] = "distinguishability"
    needs = "bayes on the prompts' own hmm_mixture"
    #: Filled in by planning.
    prompts: HmmExamples

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        prompts = context.prompts
        if prompts.kind != "hmm_examples" or len(prompts.concepts or ()) != 1:
            raise ValueError("this metric needs hmm_examples of one concept, such as concepts: [1]")
        if prompts.concepts[0] > prompts.world.concepts or prompts.world.concepts == 1:
            raise ValueError("this metric needs the prompts' concept and a rival in the world")
        return values | {"prompts": prompts}

    def applies_to(self, predictor: Predictor) -> bool:
        assumed = getattr(predictor, "world", None)
        return predictor.offers(hmm_mixture.Posterior) and assumed == self.prompts.world

    @property
    def rivals(self) -> list[int]:
        numbers = range(1, self.prompts.world.concepts + 1)
        return [number for number in numbers if (number,) != self.prompts.concepts]

    def names(self, world: Any) -> tuple[str, ...]:
        return tuple(f"{stem}_{n}" for stem in ("kl_sum", "log_ratio") for n in self.rivals)

    def measure(self, scored: MetricInput) -> Samples:
        sums = self.kl_sums(scored.prompts.query(scored.position).T)
        logs = scored.prediction.posterior.log_likelihood
        (true,) = self.prompts.concepts or ()
        for rival in self.rivals:
            yield f"kl_sum_{rival}", sums[rival - 1]
            if scored.k:
                yield f"log_ratio_{rival}", (logs[true - 1] - logs[rival - 1]) / scored.k

    def kl_sums(self, inputs: Array) -> Floats:
        """(concepts, examples): over an example's tokens, the KL divergence from the prompts'
        next-token distribution to that of a smoothed concept whose document opens with the example.
        """
        world, true = self.prompts.world, self.prompts.models
        rivals = world.tables().smoothed(world.smoothing)
        truth = begin(self.prompts.start_distributions().mean(axis=0, keepdims=True), len(inputs))
        belief, total = begin(rivals.start, len(inputs)), np.zeros((world.concepts, len(inputs)))
        for place in range(self.prompts.example_length):
            p = next_token(true, truth, world.vocabulary)
            q = next_token(rivals, belief, world.vocabulary)
            total += (p * np.log(np.divide(p, q, out=np.ones_like(q), where=p > 0))).sum(axis=-1)
            token = inputs[:, place : place + 1]
            truth, belief = read(true, truth, token), read(rivals, belief, token)
        return total
