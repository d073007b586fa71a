"""Language models on a CUDA device."""

import json
import random
from pathlib import Path

import pytest
import torch
from in_process import curve, run_study, write_study
from on_a_gpu import counting_waits, never_queue
from tiny_models import FAMILIES, write_model

from dualicl.core.context import Context
from dualicl.core.setup import Setup
from dualicl.llm import cached_client, loading, prefix_tree
from dualicl.llm.cached_client import CachedClient
from dualicl.llm.concepts import Concepts
from dualicl.llm.fine_tuning import compare
from dualicl.llm.model import Model
from dualicl.llm.replies import VERSION, Replies
from dualicl.llm.requests import Comparison, Completion, ConceptTraining, Scoring
from dualicl.nn.architecture import Architecture
from dualicl.nn.gpu_locks import CLAIM, as_job

pytestmark = [pytest.mark.llm, pytest.mark.gpu]


@pytest.fixture(autouse=True)
def nothing_loaded_or_fetched(monkeypatch):
    from transformers import modeling_utils

    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    # Even a test that fails must not reach the hub.
    monkeypatch.setattr(modeling_utils, "kernelize", lambda model, **_: fetched.append(model))
    never_queue(monkeypatch)
    loading.load.cache_clear()
    return (fetched := [])


def client(name, device="cuda", store=None, **keys):
    keys |= {"name": name, "context": 2000}
    model = Model.model_validate(keys, context=Context(folder=Path.cwd()))
    return CachedClient(model, Setup(device=device, store=Path(store or device)))


def scorings(count):
    """Two labels for each query, after demonstrations that are past Mistral's window."""
    rng = random.Random(0)
    queries = ["".join(rng.choices("abcdefgh", k=rng.randint(4, 8))) for _ in range(count // 2)]
    return [Scoring(f"{'ab: x, ' * 6}{query}:", label) for query in queries for label in "xy"]


def logs(replies):
    return [value for reply in replies for value in reply["log_probabilities"]]


@pytest.mark.parametrize("family", FAMILIES)
def test_replies_equal_the_cpus_and_no_code_is_fetched(family, nothing_loaded_or_fetched):
    name = write_model(family)
    asked = [*scorings(6), Scoring("a", "b and more")]
    written = [Completion("1+2=4\n" * k + f"{n}+5=", 2 + n) for k in (0, 9) for n in range(2)]
    gpu, cpu = (client(name, device) for device in ("cuda", "cpu"))
    assert logs(gpu.ask(asked)) == pytest.approx(logs(cpu.ask(asked)), abs=1e-3)
    assert gpu.ask(written) == cpu.ask(written)
    assert gpu.device_name.startswith("cuda") and not nothing_loaded_or_fetched


@pytest.mark.parametrize("family", ["llama", "mistral"], ids=["shared prefixes", "whole rows"])
def test_requests_are_batched_and_a_pass_waits_once(monkeypatch, family):
    monkeypatch.setattr(prefix_tree, "GPU_ROOM", 0)
    asking, passes = client(write_model(family)), []
    asking.loaded.network.register_forward_pre_hook(lambda *_: passes.append(1))
    with counting_waits() as waits:
        asking.ask(scorings(300))
    assert len(passes) <= 10
    assert len(waits) <= 2 * len(passes)  # `transformers` may add one, as it builds a mask


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_the_head_is_in_float32(precision):
    asking, seen = client(write_model(), precision=precision), []
    asking.loaded.network.register_forward_hook(lambda _, __, out: seen.append(out.logits.cpu()))
    asking.ask(scorings(4))
    (logits,), half = seen, getattr(torch, precision)
    assert asking.loaded.network.dtype == half
    assert (logits != logits.to(half)).float().mean() > 0.9


def test_replies_that_may_have_had_a_rounded_head_serve_only_a_cpu():
    name, (old, new) = write_model(), scorings(2)
    gpu = client(name, store="store", precision="bfloat16")
    identity = {"name": "tiny", "revision": gpu.revision, "precision": "bfloat16"}
    kept = {"log_probabilities": [-1.0], "length": 60, "version": VERSION}
    Replies(Path("store"), identity | {"untrained": False}).keep(old, kept)

    def asked(device):
        return client(name, device, "store", precision="bfloat16")

    assert asked("cpu").ask([old]) == [kept]
    replies, cpu = asked("auto").ask([old, new]), asked("cpu")
    assert replies[0] != kept
    assert cpu.ask([old, new]) == replies and cpu.device_name.startswith("none")


def test_a_job_compares_a_language_model_with_a_large_network(monkeypatch):
    monkeypatch.setattr(Architecture, "is_large", True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    net = {"kind": "transformer", "steps": 2, "batch_size": 4, "layers": 1, "context": 4}
    experiment = {
        "world": {"kind": "markov_mixture", "order": 0, "symbols": 2, "alpha": 1},
        "prompts": {"kind": "prior", "k": [0, 3], "count": 8},
        "predictors": {"net": net, "model": "language_model"},
        "compare_with": "net",
    }
    write_study(experiment, model=write_model(), device="cuda")
    run_study()
    records = [json.loads(p.read_text()) for p in Path("store/evaluate").glob("*/record.json")]
    assert sum(record["device"].startswith("cuda") for record in records) == 2
    assert min(curve("model", "gap_to_net")) >= 0


def test_a_job_has_its_gpu_before_it_holds_up_others_to_choose_a_precision(monkeypatch):
    cards, lock_at = [], cached_client.lock_at
    monkeypatch.setattr(
        cached_client, "lock_at", lambda path: cards.append(CLAIM.get()._card) or lock_at(path)
    )
    with as_job("model", Path("locks")):
        assert client(write_model(), precision="auto").precision_reason
    assert cards == [0]


def test_fine_tuning_and_concept_tokens_give_the_cpus_numbers():
    options = tuple((Scoring(text, " yes"), Scoring(text, " no")) for text in ("so so:", "sad:"))
    comparison = Comparison("fine: yes\n", ("fine: yes",), options, 0.05, 3, "")
    name, found = write_model(), []
    for device in ("cuda", "cpu"):
        loaded = client(name, device).loaded
        (query, _), concepts = (
            compare(loaded, comparison)["queries"],
            Concepts(loaded, ConceptTraining(options, options, 3, 2, 2, 0.05, 3, "")),
        )
        concepts.learn(Path(device, "concepts.safetensors"))
        scores = [score for setting in query.pop("scores") for score in setting]
        found.append([*scores, *query.values(), *concepts.log_probabilities("sad: no")])
    assert found[0] == pytest.approx(found[1], abs=5e-3)
