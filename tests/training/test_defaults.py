"""The sizes that `fast` takes from the world, the context and the scale."""

import pytest
from examples import planned, study

from dualicl.core.context import Context
from dualicl.plan.variation import at_scale
from dualicl.training.recipe import Training
from dualicl.worlds.linear_mixture import LinearMixture


def recipe(d=3, scale="laptop", **keys):
    world = LinearMixture(arrangement="basis", d=d, delta=1)
    return Training.model_validate(keys, context=Context(scale, world=world))


def test_the_width_follows_d_and_the_batch_the_context():
    assert [recipe(d).width for d in (2, 16, 17, 32, 128)] == [32, 32, 40, 48, 96]
    assert [recipe(context=n).batch_size for n in (1, 8, 32, "1e3")] == [640, 640, 160, 16]
    assert (recipe(32, width=8, batch_size=3).width, recipe(32, recipe="fast_v1").width) == (8, 32)
    assert [recipe(d, recipe="gpt2").width for d in (2, 16, 32, 128)] == [64, 64, 96, 216]


@pytest.mark.parametrize("heads", [1, 2, 4, 8, 16, 32])
def test_heads_that_fitted_the_released_width_fit_in_any_dimension(heads):
    assert all(recipe(d, heads=heads).width % heads == 0 for d in (2, 17, 32, 50))


def test_workstation_is_laptop_but_for_what_names_it(tmp_path):
    values = {"a": {"smoke": 1, "laptop": 2, "paper": 3}, "b": {"laptop": 2, "workstation": 4}}
    assert at_scale(values, "workstation") == {"a": 2, "b": 4}
    assert recipe(scale="workstation").steps > recipe().steps
    assert recipe(scale="workstation", recipe="fast_v1") == recipe(recipe="fast_v1")
    stored = [
        {job.key for job in planned(tmp_path, study(), scale=scale).jobs.values() if job.inputs}
        for scale in ("laptop", "workstation")
    ]
    assert stored[0] == stored[1]
