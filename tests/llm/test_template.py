"""How numbers are written out for a language model, and read back. No model is needed."""

import numpy as np
import pytest
from in_process import prepare, run_study, write_study

import dualicl
from dualicl.core import extras
from dualicl.core.errors import JobError, StudyError
from dualicl.llm import parsing
from dualicl.llm.template import Template

LINES = {"kind": "linear_mixture", "mu": [[1, 0]], "w": [[2, 1]], "delta": 1}
COINS = {"kind": "markov_mixture", "order": 0, "symbols": 2, "alpha": 1}
SERVED = {"name": "big", "context": 100, "server": "http://127.0.0.1:9/v1"}


@pytest.fixture(autouse=True)
def as_if_installed(monkeypatch):
    monkeypatch.setattr(extras, "is_installed", lambda module: True)


def planned(world, keys=None, model="some/model", **more):
    predictors = {"m": {"kind": "language_model", **(keys or {})}}
    write_study({"world": world, "prompts": "prior", "predictors": predictors} | more, model=model)
    (job,) = [job for job in prepare().pipeline.jobs.values() if job.stage == "evaluate"]
    return job.params.predictor.template, job.inputs["data"].params.prompts


def test_only_the_fields_are_replaced_and_the_query_has_no_label():
    example = '{"b": {x2}, "all": [{x}], "y": {y}} {0} %s\n'
    template = Template(start="{y}|", example=example, separator=";", decimals=1)
    assert list(template.prompts([[-0.04, 2], [1, 3.26]], [7, 99], [0, 1])) == [
        '{y}|{"b": 2.0, "all": [0.0;2.0], "y": ',
        '{y}|{"b": 2.0, "all": [0.0;2.0], "y": 7.0} {0} %s\n{"b": 3.3, "all": [1.0;3.3], "y": ',
    ]


def test_a_label_that_begins_another_is_scored_with_its_end():
    template, _ = planned(COINS, {"template": {"example": " {y} ;", "labels": [1, 10]}})
    assert template.continuations == ["1 ;", "10 ;"]
    dozen, _ = planned(COINS | {"symbols": 12})
    assert dozen.continuations[1::9] == ["01", "10"]


def test_a_language_model_brings_fewer_prompts_and_rounds_them():
    template, prompts = planned(LINES, {"template": "{x} -> {y}\n"})
    assert (prompts.count, prompts.decimals, template.decimals) == (100, 2, 2)
    assert planned(COINS)[1].decimals is None


def test_rounding_leaves_the_draws_and_the_clean_labels_alone():
    world = dualicl.LinearMixture(**LINES)
    exact, rounded = (
        dualicl.sample(dualicl.Prior(world=world, decimals=d), 5, 4) for d in (None, 1)
    )
    assert np.array_equal(rounded.x, exact.x.round(1))
    assert np.array_equal(rounded.y, exact.y.round(1))
    assert np.array_equal(rounded.clean, exact.clean)


def test_rounding_that_leaves_nothing_is_refused():
    task = {"kind": "fixed_task", "mu": [0, 7], "w": [1, 1], "tau_x": [1, 1e-4], "decimals": 2}
    write_study({"world": LINES, "prompts": task | {"count": 50}})
    with pytest.raises(JobError, match="nearly all values of x2 are the same"):
        run_study()


@pytest.mark.parametrize(
    ("world", "keys", "message"),
    [
        (LINES, {"template": "{x} = {Y}\n"}, "must hold {y} once"),
        (LINES, {"template": "{y} from {x}\n"}, "an input must stand before"),
        (LINES, {"template": "{x1}: {y}\n"}, "lacks {x}, or {x2}"),
        (LINES, {"template": "{x} {x3}: {y}\n"}, "no {x3}: its inputs have 2"),
        (LINES, {"template": "{x} {y}"}, "a new line after {y}"),
        (LINES, {"template": "In: {x}\nOut: {y}"}, "a new line after {y}"),
        (COINS, {"template": {"labels": [True, False]}}, "put them in quotes"),
        (LINES, {"template": {"labels": ["a"]}}, "the world has real labels"),
        (LINES, {"template": {"decimals": 1}}, "is a key of the prompts"),
        (LINES, {"scoring": "direct"}, "scoring: is for a world of text"),
        (LINES | {"mu": [[0] * 65], "w": [[0] * 65]}, {}, "up to 64 coordinates"),
        (COINS, {"template": "{x} {y}"}, "it has no inputs"),
        (COINS, {"template": {"start": ""}}, "nothing to read at k = 0"),
        (COINS, {"template": {"labels": ["a", "b", "c"]}}, "3 names, but the world has 2"),
        (COINS, {"template": {"labels": ["a", "a "]}}, "must differ"),
        (COINS, {"template": {"labels": ["no", "not"]}}, "one begins another"),
        (COINS, {"kind": "concept_selection"}, "needs a world of text"),
    ],
)
def test_a_mistake_is_named_before_any_job(world, keys, message):
    with pytest.raises(StudyError, match=message.replace("{", r"\{")):
        planned(world, keys)


@pytest.mark.parametrize(("sigma_y", "is_told"), [(0, True), (0.01, True), (0.3, False)])
def test_rounding_that_misleads_bayes_is_remarked_on(sigma_y, is_told):
    planned({"kind": "linear_functions", "d": 2, "sigma_y": sigma_y})
    assert any("takes the rounded" in notice for notice in prepare().pipeline.notices) == is_told


def test_a_figure_along_sizes_needs_each_of_them():
    figures = {"f": {"kind": "across", "along": "parameters"}}
    assert planned(LINES, model=SERVED | {"name": "big-7B"}, figures=figures)
    with pytest.raises(StudyError, match="the size of big is unknown"):
        planned(LINES, model=SERVED, figures=figures)


def test_symbols_need_log_probabilities_and_real_labels_do_not():
    assert planned(LINES, model=SERVED)
    with pytest.raises(StudyError, match="set its logprobs to true"):
        planned(COINS, model=SERVED)


@pytest.mark.parametrize(
    ("text", "finished", "after", "value"),
    [
        (" -0.52", True, "\n\nInput: ", -0.52),
        (" −.5", True, "\n", -0.5),
        (" 1e-3", True, "\n", 0.001),
        (" 1,234.5", True, "\n", 1234.5),
        (" 0.125", True, "\n", 0.125),
        (" 0.52) (0.3", False, ") (", 0.52),
        (" 1,234, 5", False, ", ", 1),
        (" 0.5. Next", False, ". Next ", 0.5),
        (" 12 345 1", False, " ", 12),
        (" 0.", False, ". Next ", None),
        (" 0.52", False, "\n", None),
        (" 0.52", False, ") (", None),
        (" 0.5, 0.7", True, "\n", None),
        (" 0,52", True, "\n", None),
        (" 1/2", True, "\n", None),
        (" 1.2.3", True, "\n", None),
        (" nan", True, "\n", None),
        ("<think>0.1?</think>The answer is -2.25.", True, None, -2.25),
        (r"So y = 2 * 0.4 = \boxed{0.8}", True, None, 0.8),
        ("The next number is 1.5", True, None, 1.5),
        ("Output: 0.75", True, None, 0.75),
        ("The answer is 0.", False, None, None),
    ],
)
def test_a_real_label_is_read_only_if_it_is_whole(text, finished, after, value):
    assert parsing.real({"text": text, "finished": finished}, after) == value
