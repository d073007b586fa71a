"""The metrics that tell which algorithm a predictor runs, and the figure and rule that show it."""

from pathlib import Path

import numpy as np
import pytest
import torch
from examples import planned

from dualicl.core.blocks import Block, Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.errors import JobError, StudyError
from dualicl.core.loader import load
from dualicl.core.prediction import PointPrediction
from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.results.selection import Results

WORLD = {"kind": "linear_functions", "d": 4, "sigma_w": 1.5, "sigma_y": 0.4}
PROMPTS = {"kind": "prior", "k": [0, 1, 2, 3, 5], "count": 300}
RIDGE, STEP = {"kind": "ridge", "penalty": 0.7}, {"kind": "gradient_step", "rate": 0.3}


def scored(metric, predict, references=None, world=WORLD):
    """The estimates, and the prompts that they are over, which come in two blocks."""
    world = load("worlds", world)
    prompts = load("prompts", PROMPTS, Context(world=world))
    context = Context(world=world, prompts=prompts)
    x, y, clean = prompts.sample(Draws(1), 300, 6)
    blocks = [
        Block(Sequences(prompts.k, x[part], y[part], part.start), clean[part].T[list(prompts.k)])
        for part in (slice(0, 200), slice(200, 300))
    ]

    def built(given):
        return given if callable(given) else load("predictors", given, context).build(Setup())

    spec, others = load("metrics", metric, context), references or {}
    found = score(blocks, built(predict), [spec], {n: built(p) for n, p in others.items()})
    promised = {*spec.names(world), *spec.paired_names(others), *(f"gap_to_{n}" for n in others)}
    assert {name for name, _ in found} == promised
    return found, x, y


def both_weights(x, y, k):
    xy = x[:, :k].mT @ y[:, :k, None]
    ridge = np.linalg.solve(x[:, :k].mT @ x[:, :k] + 0.7 * np.eye(4), xy)
    return ridge[..., 0], 0.3 / k * xy[..., 0]


def assert_is_mean_of(estimate, samples):
    expected = samples.mean(), samples.std(ddof=1) / len(samples) ** 0.5, len(samples)
    assert (estimate.value, estimate.stderr, estimate.n) == pytest.approx(expected, rel=1e-8)


def test_spd_and_its_mean_over_the_underdetermined_k():
    found, x, y = scored("spd", RIDGE, {"step": STEP})
    gaps = {k: np.vecdot(np.subtract(*both_weights(x, y, k)), x[:, k]) ** 2 / 4 for k in (1, 2, 3)}
    assert_is_mean_of(found["spd_to_step", 2], gaps[2])
    found, _, _ = scored("mspd", RIDGE, {"step": STEP})
    assert [k for name, k in found if name == "mspd_to_step"] == [3]
    assert_is_mean_of(found["mspd_to_step", 3], sum(gaps.values()) / 3)


@pytest.mark.parametrize("k", [2, 5])
def test_ilwd_and_gradients_of_linear_learners_come_from_their_own_weights(k):
    found, x, y = scored({"kind": "ilwd", "prompts": 250}, RIDGE, {"step": STEP})
    a, b = (w[:250] for w in both_weights(x, y, k))
    assert_is_mean_of(found["ilwd_to_step", k], ((a - b) ** 2).sum(axis=1))
    found, _, _ = scored({"kind": "gradient_agreement", "prompts": 250}, RIDGE, {"step": STEP})
    assert_is_mean_of(found["gradient_distance_to_step", k], np.linalg.norm(a - b, axis=1))
    cosines = torch.cosine_similarity(torch.tensor(a), torch.tensor(b)).numpy()
    assert_is_mean_of(found["gradient_cosine_to_step", k], cosines)


def test_ilwd_pairs_the_queries_of_learners_that_are_not_linear():
    others = {"same": "nearest_neighbours", "ridge": RIDGE}
    found, _, _ = scored({"kind": "ilwd", "prompts": 20}, "nearest_neighbours", others)
    assert found["ilwd_to_same", 5].value == 0 < found["ilwd_to_ridge", 5].value


class Planted:
    """Layer 0 holds the tokens, layer 1 each example's x·y, and layer 2 a function of w."""

    device = torch.device("cpu")

    def __call__(self, prompts):
        return (PointPrediction(np.zeros(len(prompts.x))) for _ in prompts.ks)

    def hidden_states(self, prompts):
        x, y = prompts.x, prompts.y[..., None]
        assert not y[:, -1].any()
        hidden = np.random.default_rng(0).normal(size=x.shape) + np.roll(x, 1, axis=0)
        w = np.linalg.solve(x[:, :-1].mT @ x[:, :-1], x[:, :-1].mT @ y[:, :-1])[..., 0]
        hidden[:, 2] = np.tanh(w)
        return np.stack([x, 50 * x * y + 7, hidden])


def test_probes_find_what_is_planted_and_nothing_else():
    keys = {"layers": [0, 1, 2], "hidden_units": 32, "steps": 500, "lr": 0.05, "batch_size": 64}
    world = WORLD | {"sigma_y": 0}
    found, _, _ = scored({"kind": "probe", **keys}, Planted(), world=world)
    errors = {name.removeprefix("probe_"): estimate.value for (name, _), estimate in found.items()}
    for name in ("xy_linear_0", "xy_mlp_0", "w_linear_0", "w_mlp_0"):
        assert errors[name] == pytest.approx(1, abs=0.05)
    assert errors["xy_linear_1"] < 0.01
    assert errors["w_linear_1"] > 0.3
    assert errors["w_mlp_2"] < errors["w_linear_2"] / 1.5 < 0.2


def test_the_control_world_has_one_function():
    x, y, _ = load("worlds", {"kind": "one_function", "d": 3}).sample(Draws(0), 5, 4)
    assert y == pytest.approx(x @ np.ones(3))


def table(values):
    return [
        {"series": "net", "metric": f"mspd_to_r_{j}", "k": 3, "value": v, "stderr": 0.01, "s": i}
        for i, row in enumerate(values)
        for j, v in enumerate(row)
    ]


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([[1, 2, 3], [2, 1, 2], [3, 2, 1]], "holds"),
        ([[1, 2, 3], [3, 2, 1], [2, 1, 2]], "fails"),
        ([[1, 2, 3], [2, 1, 2], [2, 1, 2]], "fails"),
        ([[1, 1.01, 3], [2, 1, 2], [3, 2, 1]], "inconclusive"),
        ([[1, 1.01, 3], [3, 2, 1]], "holds"),
    ],
)
def test_the_least_must_move_on_at_every_step_of_a_sweep(values, verdict):
    claim = {"kind": "least", "among": [f"net.mspd_to_r_{j}" for j in range(3)], "along": "s"}
    results = Results(lambda name: table(values) if name == "curves" else [], ["s"])
    assert load("claims", claim).judge("name", results)["verdict"] == verdict


def test_a_matrix_puts_each_value_in_its_cell_and_marks_the_least():
    tables = Results(lambda _: table([[5, 2, 3], [6, 7, 4]]), ["s"], {"net": {"title": "Net"}})
    panel = {"metric": "mspd_*", "mark_least": True}
    (axes,) = load("figures", {"kind": "matrix", "panels": [panel]}).draw(tables).axes
    cells = {
        tuple(map(round, t.get_position())): float(t.get_text().split()[0]) for t in axes.texts
    }
    assert [cells[j, i] for i in range(2) for j in range(3)] == [5, 2, 3, 6, 7, 4]
    assert [patch.get_center().tolist() for patch in axes.patches] == [[1, 0], [2, 1]]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "1", "2"]
    with pytest.raises(JobError, match="no values at k = 1"):
        load("figures", {"kind": "matrix", "panels": [panel | {"k": 1}]}).draw(tables)


BUILT = {"kind": "constructed_transformer"}
LEAST = {"kind": "least", "among": ["a.risk", "bayes.risk"]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"metrics": "mspd", "prompts": PROMPTS | {"k": [1, 3]}}, "prompts.k lacks 2"),
        ({"metrics": "mspd", "world": WORLD | {"d": 1}}, "needs d ≥ 2"),
        ({"metrics": "ilwd", "prompts": {"kind": "file", "path": "p.csv"}}, "draws fresh inputs"),
        ({"metrics": {"kind": "probe", "layers": [4]}}, "applies to none"),
        ({"metrics": {"kind": "probe", "layers": [1], "k": [4]}}, "4 is not among prompts.k"),
        ({"a": STEP | {"start": [1, 2]}}, "has 2 entries, but d is 4"),
        ({"a": STEP | {"world": WORLD}}, "one or the other"),
        ({"a": BUILT}, "sgd needs it"),
        ({"a": BUILT | {"algorithm": "ridge"}}, "accurate from 0.01"),
        ({"a": BUILT | {"rate": 1}, "prompts": PROMPTS | {"k": 65}}, "limited to k ≤ 64"),
        ({"claims": {"c": LEAST}}, "either 'winner' or 'along'"),
        ({"claims": {"c": LEAST | {"winner": "b.risk"}}}, "is not in 'among'"),
        ({"figures": {"f": {"kind": "matrix", "panels": [{"metric": "x*"}]}}}, "not measured"),
    ],
)
def test_mistakes_are_refused_while_planning(tmp_path: Path, changes, message):
    rows = "".join(f"{prompt},1,2,3,4,5\n" for prompt in "aabb")
    (tmp_path / "p.csv").write_text("prompt,x1,x2,x3,x4,y\n" + rows)
    predictors = {"bayes": "bayes", "a": changes.get("a", "transformer")}
    keys = {key: value for key, value in changes.items() if key != "a"}
    experiment = {"world": WORLD, "prompts": PROMPTS, "predictors": predictors} | keys
    with pytest.raises(StudyError, match=message):
        planned(tmp_path, {"experiments": {"mine": experiment}})
