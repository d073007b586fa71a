"""The posterior that a user's world supplies itself. It is tested for peeking like any function."""

from functools import partial

from dualicl.usercode.function import FunctionPredictor
from dualicl.worlds.python import Python


def check(world: Python) -> None:
    if not world.has_posterior:
        raise ValueError(
            f"no posterior is known: {world.target} has no method {world.posterior_name}(x, y). "
            "Add one, or list predictors other than bayes"
        )


def predictor(world: Python, seed: int) -> FunctionPredictor:
    check(world)
    method = f".{world.posterior_name}"
    return FunctionPredictor(
        getattr(world.instance, world.posterior_name),
        f"{world.target}{method}",
        world.signature,
        seed,
        running=partial(world.target.running, method),
    )
