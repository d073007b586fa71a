"""Anything with fit and predict, and distributions that come as quantiles or histograms."""

from pathlib import Path

import numpy as np
import pytest
from examples import planned
from in_process import curve, pending, run_study, write_study
from scipy.stats import norm
from sklearn.dummy import DummyRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, WhiteKernel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import dualicl
from dualicl.core.histogram import Histogram, bins_of_quantiles

WORLD = {"kind": "linear_functions", "d": 2, "sigma_y": 1}
PROMPTS = {"kind": "prior", "k": [1, 3, 6], "count": 40}
RIDGE = {"kind": "estimator", "target": "sklearn.linear_model:Ridge"}


def test_scikit_learns_ridge_is_bayes_where_it_should_be_and_stays_unfitted():
    report = dualicl.audit(ridge := Ridge(fit_intercept=False), WORLD, PROMPTS | {"k": {"to": 4}})
    assert report.gap.value < 1e-20 and not hasattr(ridge, "coef_")


def test_with_too_few_examples_the_labels_mean_answers_and_the_verdict_says_so():
    prompts = PROMPTS | {"k": {"to": 6}}
    report = dualicl.audit(KNeighborsRegressor(4), WORLD, prompts)
    with pytest.warns(UserWarning, match="too few examples.* up to k = 0"):
        of_mean = dualicl.risk_curve(WORLD, prompts, DummyRegressor())
    risk = report.curve("risk").value
    assert np.isclose(risk, of_mean.value).tolist() == [True] * 5 + [False] * 2
    assert "on some prompts, up to k = 3" in report.evidence["is_bayes_optimal"]
    with pytest.raises(ValueError, match="n_neighbors"):
        dualicl.audit(KNeighborsRegressor(7), WORLD, prompts)


def test_a_classifiers_probabilities_go_to_the_classes_that_it_saw():
    class Signs:
        label_classes = 3

        def sample(self, rng, count, length):
            x = rng.standard_normal((count, length, 1))
            return x, *[np.where(x[..., 0] > 0, 2, 1)] * 2

    world, prompts = {"kind": "python", "target": Signs}, PROMPTS | {"k": [0, 1, 30]}
    report = dualicl.audit(LogisticRegression(C=100), world, prompts)
    assert report.curve("error_rate").value[-1] < 0.1
    assert report.curve("brier").value[0] == pytest.approx(2 / 3)


def exact(x, y, query):
    inverse = np.linalg.inv(x.T @ x + np.eye(2))
    return query @ inverse @ x.T @ y, np.sqrt(1 + query @ inverse @ query.T)[0]


class Fitted:
    def fit(self, x, y):
        self.examples = x, y


class AsTabIcl(Fitted):
    def predict(self, x, output_type="mean", alphas=None):
        return norm(*exact(*self.examples, x)).ppf(alphas)[None]


class AsTabPfn(Fitted):
    def predict(self, x, *, output_type="mean", quantiles=None):
        return list(norm(*exact(*self.examples, x)).ppf(quantiles)[:, None])


class Binned(Fitted):
    def predict(self, x):
        edges = np.linspace(-20, 20, 801)
        shares = norm(*exact(*self.examples, x)).pdf((edges[1:] + edges[:-1]) / 2)
        return {"edges": edges, "probabilities": shares[None] / shares.sum()}


PROCESS = GaussianProcessRegressor(DotProduct(0, "fixed") + WhiteKernel(1, "fixed"))


@pytest.mark.parametrize("estimator", [PROCESS, AsTabIcl(), AsTabPfn(), Binned()])
def test_bayes_in_each_form_of_a_distribution_is_near_bayes(estimator):
    report = dualicl.audit(estimator, WORLD, PROMPTS, metrics="kl_to_bayes")
    assert report.gap.value < 1e-6
    assert np.abs(report.curve("kl_to_bayes").value).max() < 2e-3
    np.testing.assert_allclose(
        report.curve("log_loss").value, report.curve("bayes.log_loss").value, atol=0.02
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_histogram_agrees_with_sums_over_a_grid(seed):
    rng, grid = np.random.default_rng(seed), np.linspace(-40, 40, 400_001)
    levels, quantiles = (
        np.arange(0.1, 0.8, 0.2) + rng.uniform(0, 0.1, 4),
        np.sort(rng.normal(size=4)),
    )
    parts = bins_of_quantiles(levels, quantiles) if seed % 2 else None
    edges, shares = parts or (np.sort(rng.normal(size=6)), rng.dirichlet(np.ones(5)))
    many = Histogram(*(np.repeat(part[:, None], len(grid), axis=1) for part in (edges, shares)))
    mass = np.exp(many.log_prob(grid)) * (grid[1] - grid[0])
    assert (mass.sum(), mass @ grid) == pytest.approx((1, many.mean[0]), abs=5e-3)
    assert mass[many.coverage(grid, np.array([0.8]))[0]].sum() == pytest.approx(0.8, abs=5e-3)
    nodes = many.first(1).quadrature(7)
    assert (nodes.labels * nodes.weights).sum() == pytest.approx(many.mean[0])
    if parts:
        assert np.interp(quantiles, grid, mass.cumsum()) == pytest.approx(levels, abs=5e-3)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"levels": [0.2, 0.8], "quantiles": [1, 1]}, "quantiles that do not rise at k = 1"),
        ({"levels": [0, 1], "quantiles": [1, 2]}, "levels between 0 and 1"),
        ({"levels": [0.5], "quantiles": [1, 2]}, "they must be"),
        ({"edges": [0, 1, 2], "probabilities": [0.5, 0.6]}, "sum to 1"),
        ({"edges": [0, 1, np.inf], "probabilities": [0.5, 0.5]}, "an infinite value"),
    ],
)
def test_bad_bins_are_refused(parts, message):
    def predict(x, y):
        *shared, (key, values) = parts.items()
        return dict(shared) | {key: np.zeros((*y.shape, 1)) + values}

    with pytest.raises(ValueError, match=message):
        dualicl.audit(predict, WORLD, PROMPTS)


def test_a_users_class_runs_again_after_an_edit_and_a_librarys_after_its_file_changes():
    def write(factor):
        text = "class Mine:\n def __init__(self, by): self.by = by\n def fit(self, x, y): pass\n"
        Path("own.py").write_text(
            f"{text} def predict(self, x): return [self.by * {factor}]", "utf-8"
        )

    write(1)
    Path("mean").write_text("weights", encoding="utf-8")
    predictors = {"own": {"kind": "estimator", "target": "own.py:Mine", "by": 100}}
    predictors["theirs"] = RIDGE | {"target": "sklearn.dummy:DummyRegressor", "strategy": "mean"}
    write_study({"world": WORLD, "prompts": PROMPTS, "predictors": predictors})
    run_study()
    assert curve("own") == pytest.approx([1e4] * 3, rel=0.05) and not pending()
    write(2)
    assert pending() == {"evaluate": 1}
    Path("mean").write_text("other weights", encoding="utf-8")
    assert pending() == {"evaluate": 2}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"alpah": 1}, "did you mean 'alpha'"),
        ({"target": "sklearn.linear_model:Rigde"}, "did you mean 'Ridge'"),
        ({"target": "sklearn.linear_model.Ridge"}, "write it as module:Class"),
        ({"target": "sklearn.linear:Ridge"}, "cannot import"),
        ({"target": "absent:Ridge"}, "absent is not installed"),
        ({"target": "examples:Ridge"}, "no installed library"),
        ({"target": "sklearn.preprocessing:Normalizer"}, "has no method predict"),
    ],
)
def test_a_wrong_class_or_key_is_refused_in_planning(keys, message, tmp_path):
    experiment = {"world": WORLD, "prompts": PROMPTS, "predictors": {"mine": RIDGE | keys}}
    with pytest.raises(ValueError, match=message):
        planned(tmp_path, {"experiments": {"mine": experiment}})


@pytest.mark.parametrize("kind", [AsTabIcl, GaussianProcessRegressor])
def test_one_prompts_failed_fit_leaves_the_others_distributions(kind):
    class Flaky(kind):
        def fit(self, x, y):
            if len(y) == 1 and x[0, 0] > 1:
                raise ValueError
            super().fit(x, y)

        if kind is AsTabIcl:

            def predict(self, x, output_type="mean", alphas=None):
                return super().predict(x, output_type, alphas or [0.5])

    mean, whole = (
        dualicl.audit(Flaky(), WORLD, PROMPTS, metrics=asked) for asked in ([], "log_loss")
    )
    assert "up to k = 1" in repr(whole)
    np.testing.assert_allclose(whole.curve("risk").value, mean.curve("risk").value)
