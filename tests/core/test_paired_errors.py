"""Paired errors, against per-prompt arithmetic and the spread of repeated samples."""

import numpy as np
import pytest
from scipy.stats import t

from dualicl.core.estimate import Estimate, mean_over_k, mean_over_seeds
from dualicl.core.moments import Moments
from dualicl.core.noise import BATCHES


def mean_of(samples, stream="prompts", cuts=()):
    moments = Moments()
    for part in np.split(samples, cuts):
        moments.add(part)
    return moments.estimate(stream)


@pytest.mark.parametrize("count", [2, 7, BATCHES])
def test_few_prompts_give_the_paired_t_test(count):
    a, b = np.random.default_rng(count).normal(size=(2, count))
    gap = mean_of(a).minus(mean_of(b))
    assert gap.stderr == pytest.approx((a - b).std(ddof=1) / count**0.5)
    assert gap.noise.half_width(0.01) == pytest.approx(t.isf(0.01, count - 1) * gap.stderr)


def test_batches_do_not_depend_on_how_the_prompts_arrive():
    a, b = 1e6 + np.random.default_rng(0).normal(size=(2, 10 * BATCHES))
    gap = mean_of(a, cuts=[3, 100, 101, 517]).minus(mean_of(b, cuts=[300]))
    assert gap.stderr == pytest.approx(mean_of(a - b).noise.half_width())


def test_the_order_of_a_file_does_not_matter():
    samples = np.random.default_rng(0).normal(size=(2, 1024)) + np.array([[0], [9]])
    for ordered in (samples.ravel(), samples.T.ravel()):
        found = mean_of(ordered)
        assert found.noise.half_width() == pytest.approx(found.stderr, rel=0.25)


def test_streams_that_differ_are_not_paired():
    samples = np.random.default_rng(0).normal(size=50)
    a = mean_of(samples)
    assert a.minus(mean_of(samples)).stderr == 0
    for other in (mean_of(samples, "other"), Estimate(a.value, a.stderr)):
        assert a.minus(other).stderr == pytest.approx(2 * a.stderr)


#: On three correlated means, whose truths are 2, 2.5 and 4.
RULES = {
    "plain": (lambda a, b, c: a, 2),
    "difference": (lambda a, b, c: a.minus(b), -0.5),
    "ratio": (lambda a, b, c: a.over(b), 0.8),
    "log ratio": (lambda a, b, c: c.log_ratio(a), np.log(2)),
    "share": (lambda a, b, c: a.share_with(c), 1 / 3),
    "mean over k": (lambda a, b, c: mean_over_k([a, b, c]), 8.5 / 3),
}


def test_intervals_cover_and_a_claim_on_its_boundary_is_seldom_decided():
    rng, repeats = np.random.default_rng(0), []
    for _ in range(600):
        shared, own = rng.exponential(size=(2, 1500))
        repeats.append([mean_of(s) for s in (2 * shared, 2.1 * shared + 0.4 * own, 4 * own)])
    for name, (rule, truth) in RULES.items():
        found = [rule(*means) for means in repeats]
        missed = [
            np.mean([abs(e.value - truth) > e.noise.half_width(tail) for e in found])
            for tail in (0.025, 0.005)
        ]
        assert 0.02 < missed[0] < 0.08 and missed[1] < 0.025, name


def test_seeds_that_two_recipes_share_cancel_and_few_seeds_widen_the_interval():
    rng = np.random.default_rng(0)
    prompts, luck = rng.normal(size=500), np.array([-0.3, 0.1, 0.4])
    a = mean_over_seeds([mean_of(prompts + shift) for shift in luck])
    b = mean_over_seeds([mean_of(prompts + 0.9 * shift) for shift in luck])
    gap = a.minus(b)
    assert gap.stderr == pytest.approx(0.1 * luck.std(ddof=1) / 3**0.5)
    assert gap.noise.half_width(0.025) == pytest.approx(t.isf(0.025, 2) * gap.stderr)
    assert a.minus(mean_of(prompts)).stderr == pytest.approx(10 * gap.stderr)


@pytest.mark.parametrize("count", [20, 1000])
def test_a_share_of_zero_allows_what_could_have_gone_unseen(count):
    none = mean_of(np.zeros(count, dtype=bool))
    for share in (none, mean_over_k([none] * 8), none.minus(none)):
        assert share.value == 0 and (1 - share.noise.half_width(0.005)) ** count < 0.01
    assert mean_of(np.zeros(count)).stderr == 0
