"""The baselines against scikit-learn's estimators, fitted prompt by prompt."""

import numpy as np
import pytest

from dualicl.core.blocks import Sequences
from dualicl.core.draws import Draws
from dualicl.core.loader import load
from dualicl.core.setup import Setup

pytest.importorskip("sklearn")
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor

WORLD = {"kind": "linear_functions", "d": 4, "sigma_w": 1.5, "sigma_y": 0.7}
KS = (0, 1, 3, 4, 9)


def draw(world=WORLD, count=5, ks=KS):
    sample = load("worlds", world).sample(Draws(1), count, ks[-1] + 1)
    return Sequences(ks, sample.x, sample.y)


def answers(predictor, prompts):
    return np.array([p.mean for p in load("predictors", predictor).build(Setup())(prompts)])


def fitted(make, prompts):
    def answer(x, y, k):
        return make(k).fit(x[:k], y[:k]).predict(x[k : k + 1])[0] if k else 0.0

    pairs = list(zip(prompts.x, prompts.y, strict=True))
    return np.array([[answer(x, y, k) for x, y in pairs] for k in prompts.ks])


@pytest.mark.parametrize(
    ("predictor", "make"),
    [
        ("least_squares", lambda k: LinearRegression(fit_intercept=False)),
        (
            {"kind": "bayes", "world": WORLD},
            lambda k: Ridge((0.7 / 1.5) ** 2, fit_intercept=False),
        ),
        (
            {"kind": "bayes", "world": WORLD | {"sigma_y": 0}},
            lambda k: LinearRegression(fit_intercept=False),
        ),
        ("nearest_neighbours", lambda k: KNeighborsRegressor(min(k, 3))),
        (
            {"kind": "nearest_neighbours", "neighbours": 2, "weights": "inverse_squared_distance"},
            lambda k: KNeighborsRegressor(min(k, 2), weights=lambda distance: distance**-2),
        ),
    ],
)
def test_a_baseline_matches_scikit_learn(predictor, make):
    prompts = draw()
    np.testing.assert_allclose(answers(predictor, prompts), fitted(make, prompts), atol=1e-10)


def test_averaging_has_its_closed_form_risk():
    sample = load("worlds", WORLD).sample(Draws(2), 100_000, 7)
    errors = (
        answers("averaging", Sequences((6,), sample.x, sample.y))[0] - sample.clean[:, 6]
    ) ** 2
    expected = 4 * (5 * 1.5**2 + 0.7**2) / 6  # d ((d + 1) σ_w² + σ_y²) / k
    assert abs(errors.mean() - expected) < 4 * errors.std() / len(errors) ** 0.5


def test_a_weighted_neighbour_equal_to_the_query_decides_alone():
    prompts = draw(ks=(5,))
    prompts.x[:, 5] = prompts.x[:, 2]
    weighted = {"kind": "nearest_neighbours", "weights": "inverse_squared_distance"}
    np.testing.assert_array_equal(answers(weighted, prompts)[0], prompts.y[:, 2])


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(
    ("predictor", "make"),
    [
        ({"kind": "lasso", "alpha": 0.3}, lambda k: Lasso(0.3, fit_intercept=False)),
        (
            {"kind": "greedy_tree", "depth": 2},
            lambda k: DecisionTreeRegressor(max_depth=2, random_state=seed_0()),
        ),
        ("boosting", lambda k: pytest.importorskip("xgboost").XGBRegressor(n_jobs=1)),
        (
            {"kind": "fitted_network", "hidden": 7, "steps": 9, "lr": 0.1},
            lambda k: MLPRegressor(
                hidden_layer_sizes=7,
                alpha=0,
                learning_rate_init=0.1,
                max_iter=9,
                random_state=seed_0(),
            ),
        ),
    ],
)
def test_a_fitted_baseline_is_its_library_estimator_on_each_prefix(predictor, make):
    prompts = draw(count=2, ks=(0, 1, 9))
    np.testing.assert_allclose(answers(predictor, prompts), fitted(make, prompts), atol=1e-8)


def seed_0():
    return np.random.RandomState(np.random.SFC64(0))


def test_lasso_soft_thresholds_an_orthogonal_design():
    w, query = np.array([2.0, -0.2, -1.0]), np.array([1.0, 5.0, 3.0])
    x = np.vstack([3**0.5 * np.eye(3), query])[None]
    answer = answers({"kind": "lasso", "alpha": 0.5}, Sequences((3,), x, x @ w))
    np.testing.assert_allclose(answer, [[query @ [1.5, 0, -0.5]]], atol=1e-6)


def test_a_tree_that_sees_signs_recovers_a_tree_and_one_that_sees_values_does_not():
    sample = load("worlds", {"kind": "decision_trees", "d": 2, "depth": 2}).sample(
        Draws(3), 200, 41
    )
    prompts = Sequences((40,), sample.x, sample.y)

    def exact(inputs):
        found = answers({"kind": "greedy_tree", "inputs": inputs}, prompts)[0]
        return np.isclose(found, sample.clean[:, 40]).all()

    assert exact("signs") and not exact("values")
