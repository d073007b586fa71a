from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from examples import EXPERIMENT, prompts_for, random_world
from hypothesis import given
from hypothesis import strategies as st
from in_process import run_study, write_study
from scipy import stats

from dualicl.core.blocks import sequence_block
from dualicl.core.draws import Draws
from dualicl.core.moments import Moments
from dualicl.inference.shared.isotropic_posterior import Engine
from dualicl.results.pooling import pool_seeds
from dualicl.stages.shared.stored_prompts import stored_blocks
from dualicl.store import prompt_store
from dualicl.worlds.linear_mixture import LinearMixture

WORLD = random_world(np.random.default_rng(3), 2, 3, sigma_x=1.7, sigma_y=0.6, sigma_w=0.4)


def assert_zero_mean(samples):
    z = samples.mean(axis=-1) / stats.sem(samples, axis=-1)
    assert np.abs(z).max() < 4.5


def test_sequences_have_the_moments_of_the_world():
    x, y, clean = WORLD.sample(Draws(0), 200_000, 2)
    p, mu, w = np.array(WORLD.weights), np.array(WORLD.mu), np.array(WORLD.w)
    assert_zero_mean((x[:, 0] - p @ mu).T)
    assert_zero_mean((x[:, 0] * x[:, 1] - p @ mu**2 - WORLD.sigma_mu**2).T)
    assert_zero_mean(((x[:, 0] - x[:, 1]) ** 2 - 2 * WORLD.sigma_x**2).T)
    assert_zero_mean(((y - clean) ** 2 - WORLD.sigma_y**2).T)
    # Two clean labels give w away, and its mean must be tied to mu's group.
    task_w = np.linalg.solve(x, clean[..., None])[..., 0]
    assert_zero_mean((task_w**2 - p @ w**2 - WORLD.sigma_w**2).T)
    assert_zero_mean((task_w * x[:, 0] - p @ (w * mu)).T)


def posterior_errors(assumed):
    """If the prior is the sampler's, the error is uncorrelated with all that was seen."""
    block = sequence_block(WORLD.sample(Draws(1), 200_000, 6), (0, 1, 5))
    for prediction, clean in zip(Engine(assumed).predict(block.prompts), block.clean, strict=True):
        seen = [
            prediction.mean,
            *prediction.posterior.statistics.query,
            *prediction.posterior.weights,
        ]
        yield (clean - prediction.mean) * np.array(seen)


def test_the_sampler_draws_what_the_posterior_assumes():
    for products in posterior_errors(WORLD):
        assert_zero_mean(products)


@pytest.mark.parametrize("noise", ["sigma_mu", "sigma_w", "sigma_x", "sigma_y"])
def test_that_check_notices_a_variance_taken_for_a_deviation(noise):
    base = 2.0 if noise == "sigma_mu" else getattr(WORLD, noise)
    wrong = LinearMixture(**WORLD.changed({noise: base**2}))
    with pytest.raises(AssertionError):
        for products in posterior_errors(wrong):
            assert_zero_mean(products)


TASK = {"kind": "fixed_task", "mu": [0.7, -1.2, 0.3], "w": [0.5, 1.5, -1]}
SOURCES = {
    "clean labels": TASK | {"tau_x": 1.6},
    "noisy labels": TASK | {"tau_x": 0.6, "tau_y": 1.3},
    "a subspace": TASK | {"tau_x": [1.4, 0, 0.5], "tau_y": 0.4},
    "the prior": {"kind": "prior"},
}


@pytest.mark.parametrize("source", SOURCES)
def test_sampled_statistics_have_the_law_of_real_prompts_at_each_k(source):
    world = random_world(np.random.default_rng(4), 3, 2)
    prompts = prompts_for(world, k=[0, 1, 2, 3, 4, 7, 8, 40], count=20_000, **SOURCES[source])

    def features(form, seed):
        found = {k: [] for k in prompts.k}
        for block, cleans, *_ in prompts.blocks(seed, form):
            for s, clean in zip(block.statistics(), cleans, strict=True):
                entries = np.vstack([s.query, s.x_sum, s.gram, s.xy, clean])
                # Products test the dependence between entries.
                products = entries * np.roll(entries, 4, axis=0)
                residual = s.xy[0] - np.array(TASK["w"]) @ s.gram[:3]
                rows = np.vstack([entries, products, residual, residual * s.xy[1]]).round(8)
                found[s.k].append(rows)
        return map(np.hstack, found.values())

    for ours, real in zip(features("statistics", 0), features("sequences", 1), strict=True):
        p = stats.ks_2samp(ours, real, axis=1, method="asymp").pvalue
        assert p.min() > 0.001 / (len(p) * len(prompts.k))


def test_a_billion_examples_have_the_right_scale():
    world = random_world(np.random.default_rng(5), 3, 2)
    k = 10**9
    prompts = prompts_for(world, k=[k], count=5000, **SOURCES["noisy labels"])
    ((block, *_),) = prompts.blocks(0, "statistics")
    (s,) = block.statistics()
    assert_zero_mean(s.gram[0] - k * (0.7**2 + 0.6**2))
    assert_zero_mean((s.x_sum[0] - (k + 1) * 0.7) ** 2 - (k + 1) * 0.6**2)
    noise = s.xy[0] - np.array(TASK["w"]) @ s.gram[:3]
    assert_zero_mean(noise**2 - 1.3**2 * s.gram[0])


def test_prompts_come_back_from_parquet_unchanged(tmp_path):
    prompts = prompts_for(WORLD, kind="prior", k=[0, 2, 9], count=5003)
    prompt_store.write_sequences(tmp_path, prompts.samples(7), prompts.k)
    stored = list(prompt_store.read_blocks(tmp_path))
    assert [block.prompts.first for block in stored] == [0, 5000]
    for drawn, read in zip(prompts.blocks(7, "sequences"), stored, strict=True):
        np.testing.assert_array_equal(drawn.clean, read.clean)
        for ours, theirs in zip(drawn.prompts.statistics(), read.prompts.statistics(), strict=True):
            np.testing.assert_equal(ours[:5], theirs[:5])


def test_statistics_that_release_0_1_stored_still_read(tmp_path):
    names = ["prompt", "k", "query1", "x_sum1", "xy1", "gram1_1", "y_clean"]
    columns = [[0, 1, 0, 1], [0, 0, 9, 9], *np.arange(20.0).reshape(5, 4)]
    about = '{"form": "statistics", "k": [0, 9], "d": 1}'
    metadata = {"dualicl.format": "prompts/1", "dualicl.about": about}
    pq.write_table(pa.table(columns, names=names, metadata=metadata), tmp_path / prompt_store.FILE)
    (block,) = stored_blocks(tmp_path)
    np.testing.assert_equal(
        block.prompts.at(9)[:5], (9, [[2, 3]], [[6, 7]], [[14, 15]], [[10, 11]])
    )
    np.testing.assert_equal(block.clean, [[16, 17], [18, 19]])


def test_a_designed_sample_is_not_stored():
    write_study(EXPERIMENT | {"predictors": {"bayes": "bayes"}})
    run_study()
    (path,) = Path().glob("store/data/*/prompts.parquet")
    assert pq.read_metadata(path).num_rows == 0
    assert sum(len(block.clean[0]) for block in stored_blocks(path.parent)) == 300


@pytest.mark.parametrize(
    ("name", "count", "neighbours", "cosine"),
    [
        ("tetrahedron", 4, 3, -1 / 3),
        ("octahedron", 6, 4, 0),
        ("cube", 8, 3, 1 / 3),
        ("icosahedron", 12, 5, 5**-0.5),
        ("dodecahedron", 20, 3, 5**0.5 / 3),
    ],
)
def test_polyhedra_are_regular(name, count, neighbours, cosine):
    world = LinearMixture(arrangement=name, delta=1)
    cosines = np.array(world.mu) @ np.array(world.w).T
    assert np.diag(cosines) == pytest.approx(np.ones(count))
    assert np.isclose(cosines, cosine).sum(axis=1).tolist() == [neighbours] * count
    assert cosines[0, 1] == pytest.approx(cosine) == pytest.approx(np.sort(cosines[0])[-2])


def test_delta_scales_with_the_sample_noises():
    world = LinearMixture(arrangement="basis", d=2, delta="1/4", sigma_x=3, sigma_y=0.5)
    assert (world.sigma_mu, world.sigma_w, world.mu) == (1.5, 0.25, ((1, 0), (0, 1)))


@given(st.integers(0, 999), st.lists(st.integers(1, 50), min_size=2), st.sampled_from([0, 1e8]))
def test_streamed_moments_equal_those_of_the_whole(seed, sizes, offset):
    samples = offset + np.random.default_rng(seed).normal(size=sum(sizes))
    moments = Moments()
    for chunk in np.split(samples, np.cumsum(sizes)[:-1]):
        moments.add(chunk)
    expected = (samples.mean(), stats.sem(samples), len(samples), samples.std(ddof=1))
    found = moments.estimate()
    assert (found.value, found.stderr, found.n, found.sd) == pytest.approx(expected, rel=1e-6)


def test_pooling_seeds_keeps_the_shared_prompts_error_whole():
    rows = [{"k": 0, "value": value, "stderr": 0.3, "sd": 3.0} for value in (1.0, 2.0, 6.0)]
    (pooled,) = pool_seeds(rows, ["k"])
    assert (pooled["value"], pooled["seed_min"], pooled["seed_max"]) == (3, 1, 6)
    assert pooled["stderr"] == pytest.approx((0.3**2 + 7 / 3) ** 0.5)
