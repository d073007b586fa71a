"""Curves against k, computed in this process: the numbers that a study with that seed gives."""

import inspect
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualicl.bounds.shared.curve import curve
from dualicl.core.context import Context
from dualicl.core.errors import Unavailable
from dualicl.core.estimate import Estimate
from dualicl.core.loader import load
from dualicl.core.prediction import Distribution
from dualicl.core.records import Floats
from dualicl.core.setup import Setup
from dualicl.core.spec import suggest
from dualicl.figures.shared.options import Style
from dualicl.plan.experiment import read_experiment
from dualicl.plan.messages import within
from dualicl.plan.point import Point
from dualicl.plan.study import Settings
from dualicl.predictors.base import Predict, Predictor
from dualicl.prompts.base import PromptSource
from dualicl.usercode.function import FunctionPredictor
from dualicl.usercode.seeding import random_state_kept
from dualicl.worlds.base import World

#: A kind's name, or its keys as a study writes them.
Written = str | Mapping[str, Any]
Function = Callable[[Floats, Floats], Any]


class Curve(NamedTuple):
    k: NDArray[np.int64]
    value: Floats
    stderr: Floats  # 0 where the value is exact


class SampledFact(NamedTuple):
    value: float
    stderr: float
    n: int
    sd: float


class BoundCurve(NamedTuple):
    k: NDArray[np.int64]  # only those at which the theorem's conditions hold
    value: Floats
    stderr: Floats
    #: The theorem's constants, by name.
    facts: dict[str, float | str | SampledFact]
    #: Each condition that fails, with the k at which it does.
    unmet: dict[str, list[int]]


class _Given(Predictor):
    """Stands in for a function while its experiment is validated."""

    kind: str = "python"

    def offers(self, interface: type) -> bool:
        """What the function gives shows only once it is called."""
        return interface is Distribution


def risk_curve(
    world: World | Written,
    prompts: PromptSource | Written,
    predictor: Written | Function = "bayes",
    *,
    metric: str = "risk",
    seed: int = 0,
) -> Curve:
    """A predictor's mean `metric` at each of the prompts' k.

    `predictor` is written as in a study, or is a function ``predict(x, y)``. That may also
    answer as a `python_distribution` does.

    >>> world = dualicl.LinearMixture(
    ...     mu=[[1, 0], [-1, 0]], w=[[0, -1], [0, 1]], sigma_mu=0.25, sigma_w=0.125, sigma_y=2
    ... )
    >>> task = dualicl.FixedTask(mu=[1, 0], w=[0, 1], k=[0, 4, 4096], count=5000)
    >>> dualicl.risk_curve(world, task).value.round(1).tolist()  # it ascends before it falls
    [2.6, 3.4, 0.0]
    >>> gap = dualicl.risk_curve(world, task, "ridge", metric="gap_to_bayes")
    >>> gap.k.tolist()
    [0, 4, 4096]
    """
    if not isinstance(metric, str):
        raise ValueError(f"metric must be a name such as 'risk', not {type(metric).__name__}")
    if callable(predictor):
        _check_takes_prompts(predictor)
    seed = _valid_seed(seed)
    stem = metric.rstrip("0123456789").removesuffix("_")  # weight_2 is one of the metric weight's
    stem = "martingale" if stem.startswith("martingale_") else stem
    with random_state_kept():
        point = _point(
            world=world,
            prompts=prompts,
            predictors={"predictor": _Given() if callable(predictor) else predictor},
            metrics=[] if metric.startswith("gap_to_") else [stem],
        )
        spec, setup = point.predictors["predictor"], Setup(seed=seed)
        predict: Predict
        if callable(predictor):
            name = getattr(predictor, "__name__", "the predictor")
            is_read = any(each.reads is Distribution for each in point.metrics["predictor"])
            predict = FunctionPredictor(
                predictor, name, point.world.signature, seed, gives_distribution=is_read or None
            )
        else:
            predict = spec.build(setup)
        references = {
            name: predict if other == spec else other.build(setup)
            for name, other in point.references["predictor"].items()
        }
        metrics, checks = point.metrics["predictor"], point.checks("predictor")
        estimates = checks.score(point.blocks(seed), predict, metrics, references, seed)
    chosen = {k: estimate for (name, k), estimate in estimates.items() if name == metric}
    chosen |= _unanswered(estimates, point, chosen)
    if not chosen:
        hint = suggest(metric, {name for name, _ in estimates})
        raise ValueError(f"metric: '{metric}' is not measured here; {hint}")
    return as_curve(sorted(chosen), [chosen[k] for k in sorted(chosen)])


def _unanswered(
    estimates: Mapping[tuple[str, int], Estimate], point: Point, chosen: Collection[int]
) -> dict[int, Estimate]:
    """A NaN for each k that unparsable replies leave without a value. It warns of any."""
    shares = {k: e for (name, k), e in estimates.items() if name == "unparsable" and e.value}
    if not (shares and point.world.signature.has_real_labels):
        return {}
    listed = ", ".join(f"{share.value:.0%} at k = {k}" for k, share in shares.items())
    warnings.warn(f"unparsable replies are left out of every other score: {listed}", stacklevel=3)
    empty = (k for k, share in shares.items() if round(share.n * (1 - share.value)) < 2)
    return {k: Estimate(np.nan, np.nan) for k in empty if k not in chosen}


def bound_curve(
    world: World | Written, prompts: PromptSource | Written, bound: Written, *, seed: int = 0
) -> BoundCurve:
    """A theorem's bound at each of the prompts' k where its conditions hold.

    >>> world = dualicl.LinearMixture(arrangement="tetrahedron", delta=1 / 16)
    >>> task = {"kind": "fixed_task", "mu_group": 1, "w_group": 2, "k": [0, 8, 64], "count": 2000}
    >>> jensen = dualicl.bound_curve(world, task, "jensen")
    >>> (jensen.value >= dualicl.risk_curve(world, task).value).tolist()
    [True, True, True]
    >>> list(dualicl.bound_curve(world, task, "jensen_biased").unmet)
    ['prompts.target_group names a group of the world']
    """
    with random_state_kept():
        seed, point = _valid_seed(seed), _point(world=world, prompts=prompts)
        with within("bound"):
            theorem = load("bounds", bound, Context(world=point.world, prompts=point.prompts))
        target = point.prompts.target_group
        result = curve(theorem, point.world, point.prompts, target, point.blocks(seed))
    facts = {
        name: SampledFact(f.value, f.stderr, f.n, f.sd) if isinstance(f, Estimate) else f
        for name, f in result.facts.items()
    }
    return BoundCurve(*as_curve(result.values, result.values.values()), facts, result.unmet)


def _valid_seed(seed: int) -> int:
    with within():
        return Settings(seed=seed).seed


def _check_takes_prompts(function: Function) -> None:
    if isinstance(function, type):
        raise ValueError(f"predictor must be a function, not the class {function.__name__}")
    try:
        with suppress(ValueError):  # a compiled function has no signature
            inspect.signature(function).bind("x", "y")
    except TypeError as error:
        raise ValueError(f"predictor cannot be called as predict(x, y): {error}") from None


def _point(**written: Any) -> Point:
    with within():
        if isinstance(source := written["prompts"], PromptSource):  # check it against the world
            keys = type(source).model_fields.keys() - ({"count"} - source.model_fields_set)
            written["prompts"] = {key: getattr(source, key) for key in keys}
        given: dict[str, Any] = written | {"figures": {}, "claims": {}}
        try:
            point = read_experiment("notebook", given, Context(), Style()).points[0]
        except Unavailable as reason:
            raise ValueError(str(reason)) from None
        if not point.modality.has_arrays:
            raise ValueError("a world of text runs in a study, which keeps the model's replies")
        return point


def as_curve(ks: Iterable[int], estimates: Collection[Estimate]) -> Curve:
    """It warns where rare prompts carry a mean, as a study's tables would."""
    k = np.array(list(ks), dtype=np.int64)
    if rare := [int(at) for at, estimate in zip(k, estimates, strict=True) if estimate.rare]:
        text = f"rare prompts carry the mean at k = {rare}: value and stderr may both be too low"
        warnings.warn(text, stacklevel=3)
    return Curve(k, np.array([e.value for e in estimates]), np.array([e.stderr for e in estimates]))
