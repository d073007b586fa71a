"""Fits an estimator with scikit-learn's interface to the examples of each prompt, at each k."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.draws import Draws, Stream
from dualicl.core.prediction import TOO_FEW, PointPrediction, Prediction
from dualicl.core.records import Array, Floats, Signature
from dualicl.usercode.answers import (
    Form,
    as_classes,
    as_gaussians,
    check_probabilities,
    gaussian_in_form,
    read_distribution,
    scored_entries,
)
from dualicl.usercode.code import UserCodeError, signature_of
from dualicl.usercode.distributions import returned_array
from dualicl.usercode.seeding import seeded, start_cuda

#: Those of the quantiles that an estimator is asked for.
LEVELS = np.arange(1, 200) / 200


def check_methods(name: str, estimator: object) -> None:
    for method in ("fit", "predict"):
        if not callable(getattr(estimator, method, None)):
            raise UserCodeError(f"{name} has no method {method}; it needs fit(X, y) and predict(X)")


class EstimatorPredictor:
    """An estimator sees only the examples before its query, so it cannot peek."""

    def __init__(
        self,
        make: Callable[[], Any],
        name: str,
        signature: Signature,
        gives_distribution: bool,
        seed: int,
        running: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self.make, self.name, self.classes = make, name, signature.label_classes
        self.gives_distribution = gives_distribution and not self.classes
        self.seed, self.running = seed, running
        self._form: Form = as_classes if self.classes else PointPrediction
        self._unanswered: set[int] = set()

    @property
    def facts(self) -> dict[str, str]:
        last = max(self._unanswered, default=None)
        text = f"the labels so far answered for {self.name} on some prompts, up to k = {last}"
        return {} if last is None else {TOO_FEW: text}

    def __call__(self, prompts: Sequences) -> Iterator[Prediction]:
        start_cuda()
        seed = int(Draws(self.seed, Stream.EVALUATION, prompts.first).generator.integers(2**32))
        with seeded(seed):  # so an estimator that samples repeats on every run
            found = [
                self._answers(x, y, prompts.ks) for x, y in zip(prompts.x, prompts.y, strict=True)
            ]
        for k, answers in zip(prompts.ks, zip(*found, strict=True), strict=True):
            yield self._joined(answers, prompts.y[:, :k])

    def _joined(self, answers: Sequence[Floats | None], y: Array) -> Prediction:
        """The prompts' answers at one k, with the labels `y` answering where there is none."""
        given, k = [answer for answer in answers if answer is not None], y.shape[1]
        if len({answer.shape for answer in given}) > 1:
            raise UserCodeError(f"{self.name} must give every query as many bins or components")
        if len(given) == len(answers):
            return self._form(np.stack(given, axis=-1))
        self._unanswered.add(k)
        mean = y.sum(axis=1) / max(k, 1)
        form, filled = self._form, mean
        if self.classes:
            filled = 1.0 + (y[..., None] == np.arange(self.classes)).sum(axis=1)
        elif self.gives_distribution:
            variance = 1 + ((y - mean[:, None]) ** 2).sum(axis=1) / max(k, 1)
            form, size = (form, given[0].shape[-1]) if given else (as_gaussians, 1)
            filled = gaussian_in_form(form, size, mean, np.sqrt(variance))
        if given:
            filled[[answer is not None for answer in answers]] = given
        return form(np.moveaxis(filled, 0, -1))

    def _answers(self, x: Array, y: Array, ks: tuple[int, ...]) -> list[Floats | None]:
        """For one prompt. None stands for too few examples."""
        answers: list[Floats | None] = []
        has_answered = False
        for k in ks:
            answer = None
            if len(set(y[:k].tolist())) > bool(self.classes):
                answer = self._answer(x[: k + 1], y[:k], may_fail=not has_answered and k < ks[-1])
            answers.append(answer)
            has_answered = has_answered or answer is not None
        return answers

    def _answer(self, x: Array, y: Array, may_fail: bool) -> Floats | None:
        with self.running():
            check_methods(self.name, estimator := self.make())
            try:
                estimator.fit(x[:-1].copy(), y.copy())
                returned = self._ask(estimator, x[-1:].copy())
            except ValueError:
                if may_fail:
                    return None
                raise
        if may_fail and _has_nan(returned):
            return None
        return self._read(returned, estimator, len(y))

    def _ask(self, estimator: Any, query: Array) -> Any:
        if self.classes:
            return getattr(estimator, "predict_proba", estimator.predict)(query)
        if not self.gives_distribution:
            return estimator.predict(query)
        takes = getattr(signature_of(estimator.predict), "parameters", {})
        for key in ("alphas", "quantiles"):  # as TabICL and TabPFN call the levels
            if key in takes and "output_type" in takes:
                found = estimator.predict(query, output_type="quantiles", **{key: LEVELS.tolist()})
                return {"levels": LEVELS, "quantiles": np.reshape(found, (1, -1))}
        if "return_std" in takes or hasattr(estimator, "steps"):  # a pipeline passes it on
            mean, deviation = estimator.predict(query, return_std=True)
            return mean, deviation**2
        return estimator.predict(query)

    def _read(self, returned: Any, estimator: Any, k: int) -> Floats:
        if self.gives_distribution:
            answers, self._form = read_distribution(self.name, _at_one_k(returned), (1, 1), [k], k)
            return answers[0, 0]
        given = returned_array(returned, f"what {self.name} predicts")
        has_probabilities = self.classes and hasattr(estimator, "predict_proba")
        seen = getattr(estimator, "classes_", range(self.classes or 0))
        if given.size != (size := len(seen) if has_probabilities else 1):
            raise UserCodeError(
                f"{self.name} predicted shape {given.shape} for one query; it must give {size} "
                + ("probabilities, one for each of its classes_" if has_probabilities else "number")
            )
        answer = scored_entries(self.name, given.reshape(1, 1, -1), [k], k)[0, 0]
        if not self.classes:
            return answer[0]
        if not has_probabilities:
            if answer[0] not in range(self.classes):
                raise UserCodeError(f"{self.name} predicted {answer[0]:g}, which is no class")
            return np.eye(self.classes)[int(answer[0])]
        check_probabilities(self.name, answer)
        return answer @ np.eye(self.classes)[np.asarray(seen, int)]


def _has_nan(returned: Any) -> bool:
    parts = returned.values() if isinstance(returned, dict) else returned
    parts = parts if isinstance(returned, dict | tuple) else [returned]
    return any(np.isnan(returned_array(part, "a prediction")).any() for part in parts)


def _at_one_k(returned: Any) -> Any:
    """From the parts for one query to those of one prompt at one k."""
    if isinstance(returned, dict):
        parts = {key: returned_array(part, "a prediction") for key, part in returned.items()}
        return {key: part[:, None] if part.ndim > 1 else part for key, part in parts.items()}
    if isinstance(returned, tuple):
        return tuple(returned_array(part, "a prediction")[None] for part in returned)
    return returned
