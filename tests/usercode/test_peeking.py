"""Peeking behind noise, and through what a function keeps from its first batch."""

import threading
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import torch

import dualicl
from dualicl.usercode.code import UserCodeError

WORLD = dualicl.LinearMixture(arrangement="tetrahedron", delta=0.25)
TASK = {"kind": "fixed_task", "mu_group": 1, "w_group": 2, "k": [0, 3, 9], "count": 40}
CHAINS = dualicl.MarkovMixture(order=0, alpha=[[[1, 1, 1]]])


def score(predictor, **keys):
    return dualicl.risk_curve(WORLD, TASK | keys, predictor).value


def ridge(x, y, with_own):
    outer, xy = x[..., None] * x[..., None, :], x * y[..., None]
    gram, moment = (part.cumsum(1) - (0 if with_own else part) for part in (outer, xy))
    return (np.linalg.solve(gram + 2 * np.eye(3), moment[..., None])[..., 0] * x).sum(2)


NOISES = {
    "gaussian": lambda rng, y: rng.normal(0, 0.7, y.shape),
    "one for the batch": lambda rng, y: rng.normal(0, 0.7),
    "heavy tails": lambda rng, y: 0.3 * rng.standard_t(1.5, y.shape),
    "rare": lambda rng, y: 1.0 * (rng.random(y.shape) < 0.002),
}


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
@pytest.mark.parametrize("k", [[0, 3, 9], [50]], ids=str)
def test_noise_hides_no_leak_and_is_taken_for_none(noise, k):
    for rng in map(np.random.default_rng, range(3)):

        def predict(x, y, with_own=False, rng=rng):
            return ridge(x, y, with_own) + noise(rng, y)

        assert np.isfinite(score(predict, k=k)).all()
        with pytest.raises(UserCodeError, match=r"peeks: .*the label that it should predict"):
            score(partial(predict, with_own=True), k=k)


def test_a_noisy_function_that_fails_on_far_labels_is_still_tested():
    rng = np.random.default_rng(0)

    def predict(x, y, share=0):
        assert abs(y).max() < 40
        return share * y + rng.normal(0, 0.5, y.shape)

    score(predict)
    with pytest.raises(UserCodeError, match="peeks"):
        score(partial(predict, share=0.5))


def test_a_noisy_classifier_that_leans_to_the_true_label_is_refused():
    rng = np.random.default_rng(0)

    def predict(x, y, lean=0):
        return rng.dirichlet([2, 2, 2], y.shape) * (1 - lean) + lean * np.eye(3)[y]

    prompts = {"kind": "prior", "k": [0, 4], "count": 40}
    dualicl.risk_curve(CHAINS, prompts, predict, metric="log_loss")
    with pytest.raises(UserCodeError, match="peeks"):
        dualicl.risk_curve(CHAINS, prompts, partial(predict, lean=0.2), metric="log_loss")


FIT = """
import numpy as np

def fit(x, y):
    return np.linalg.lstsq(x.reshape(-1, 3), y.ravel())[0]
"""
KEEPING = {
    "global": """
w = None
def predict(x, y):
    global w
    w = fit(x, y) if w is None else w
    return x @ w
""",
    "default": "def predict(x, y, kept={}): return x @ kept.setdefault(0, fit(x, y))",
    "attribute": "def predict(x, y): return x @ vars(predict).setdefault('w', fit(x, y))",
    "closure": """
def make():
    w = None
    def inner(x, y):
        nonlocal w
        w = fit(x, y) if w is None else w
        return x @ w
    return inner
predict = make()
""",
    "object": """
class Model:
    def answer(self, x, y):
        if not hasattr(self, "w"):
            self.w = fit(x, y)
        return x @ self.w
predict = Model().answer
""",
    "noisy": """
kept, rng = {}, np.random.default_rng()
def predict(x, y): return x @ kept.setdefault(0, fit(x, y)) + rng.normal(0, 0.3, y.shape)
""",
    "learning from every batch": """
w = np.zeros(3)
def predict(x, y):
    answers = x @ w
    w[:] += 0.05 * ((y - answers)[..., None] * x).mean(axis=(0, 1))
    return answers
""",
    "mean": "def predict(x, y, kept={}): return 0 * y + kept.setdefault(0, y.mean())",
}
HONEST = {
    "weights drawn on import": """
w = np.random.default_rng().normal(size=3)
def predict(x, y): return x @ w
""",
    "weights drawn on the first call": """
def predict(x, y, kept={}): return x @ kept.setdefault(0, np.random.default_rng().normal(size=3))
""",
    "a generator that the data use up": """
rng = np.random.default_rng(3)
def predict(x, y):
    rng.random(int(abs(y).sum() * 10))
    return x @ rng.normal(size=3)
""",
    "a cache and a log": """
masks, log = {}, []
def predict(x, y):
    log.append(len(x))
    return y @ masks.setdefault(y.shape[1], np.triu(np.ones((y.shape[1],) * 2), 1))
""",
}


def given(source, how):
    Path("mine.py").write_text(FIT + source)
    if how == "file":
        return {"kind": "python", "target": "mine.py:predict"}
    module = ModuleType("__main__")
    exec(compile(FIT + source, "mine.py", "exec"), vars(module))
    return module.predict if how == "function" else lambda x, y: module.predict(x, y)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["file", "function", "module"])
@pytest.mark.parametrize("source", KEEPING.values(), ids=KEEPING)
def test_a_fit_on_the_first_batch_is_refused(source, how):
    with pytest.raises(UserCodeError, match="peeks: its answers change with the first batch"):
        score(given(source, how))


@pytest.mark.parametrize("how", ["file", "function"])
@pytest.mark.parametrize("source", HONEST.values(), ids=HONEST)
def test_other_things_may_be_kept(source, how):
    assert np.isfinite(score(given(source, how))).all()


def test_a_fit_kept_in_a_class_of_another_file_is_refused():
    Path("holder.py").write_text("class Holder: w = None")
    source = """
def predict(x, y):
    from holder import Holder
    Holder.w = fit(x, y) if Holder.w is None else Holder.w
    return x @ Holder.w
"""
    with pytest.raises(UserCodeError, match="first batch"):
        score(given(source, "file"))


def test_a_function_may_hold_what_cannot_be_copied():
    lock, layer = threading.Lock(), torch.nn.LazyLinear(1)

    @torch.no_grad()
    def predict(x, y):
        with lock:
            return layer(torch.tensor(x).float())[..., 0]

    risk, (weights, bias) = score(predict), layer.parameters()
    w = weights.detach().numpy()[0]
    assert risk == pytest.approx(score(lambda x, y: x @ w + bias.item()), rel=1e-5)
