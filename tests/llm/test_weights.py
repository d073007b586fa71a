"""The experiments that reach inside a model, against the same done the long way."""

import copy
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from tiny_models import loaded, write_model
from workspaces import ROOT

from dualicl.llm import concepts as concepts_module
from dualicl.llm.concepts import Concepts
from dualicl.llm.fine_tuning import compare
from dualicl.llm.requests import Comparison, ConceptTraining, Scoring
from dualicl.predictors.concept_selection import ranking

pytestmark = pytest.mark.llm
EXAMPLES = ("fine: yes", "dull: no")
QUERIES = tuple(
    (Scoring(text, " yes"), Scoring(text, " no")) for text in ("so so:", "sad:", "sage:")
)


def tuned_copy(network, tokenizer, lr):
    network = copy.deepcopy(network).requires_grad_(True)
    optimizer = torch.optim.SGD(network.parameters(), lr=lr)
    for text in EXAMPLES:
        tokens = tokenizer(text, return_tensors="pt").input_ids
        network(tokens, labels=tokens).loss.backward()
        for name, weights in network.named_parameters():
            if "c_attn" in name:
                weights.grad[..., :32] = 0
            elif "k_proj" not in name and "v_proj" not in name:
                weights.grad = None
        optimizer.step()
        optimizer.zero_grad()
    return network


def inside_gpt2(network, tokenizer, text, own):
    """Unit attention outputs, and scores before the softmax, from the layers' own inputs."""
    outputs, scores = [], []

    def note_scores(_, inputs, projected):
        query, key, _ = (part.view(-1, 4, 8) for part in projected[0].split(32, dim=-1))
        scores.append(torch.einsum("hd,thd->ht", query[-1], key[-own:]))

    hooks = []
    for block in network.transformer.h:
        hooks.append(block.attn.c_attn.register_forward_hook(note_scores))
        hooks.append(
            block.attn.c_proj.register_forward_hook(lambda *a: outputs.append(a[2][0, -1]))
        )
    with torch.no_grad():
        network(tokenizer(text, return_tensors="pt").input_ids)
    for hook in hooks:
        hook.remove()
    return F.normalize(torch.stack(outputs), dim=-1), torch.stack(scores)


@pytest.mark.parametrize("family", ["gpt2", "llama", "qwen2"])
def test_fine_tuning_is_sgd_on_keys_and_values_and_is_undone(family):
    model = loaded(write_model(family))
    network, tokenizer = model.network, model.tokenizer
    before = copy.deepcopy(network.state_dict())
    preamble = "".join(text + "\n" for text in EXAMPLES)
    reply = compare(model, Comparison(preamble, EXAMPLES, QUERIES, 0.05, 0, ""))
    assert all(torch.equal(before[name], value) for name, value in network.state_dict().items())

    settings = [(network, ""), (network, preamble), (tuned_copy(network, tokenizer, 0.05), "")]
    for (yes, _), found in zip(QUERIES, reply["queries"], strict=True):
        for (used, lead), scores in zip(settings, found["scores"], strict=True):
            tokens = tokenizer(lead + yes.context + " yes", return_tensors="pt").input_ids
            with torch.no_grad():
                loss = F.cross_entropy(used(tokens).logits[0, -5:-1], tokens[0, -4:])
            assert scores[0] == pytest.approx(-float(loss), abs=1e-4)
        if family == "gpt2":
            (zs, zs_map), (icl, icl_map), (ft, ft_map) = (
                inside_gpt2(used, tokenizer, lead + yes.context, len(yes.context))
                for used, lead in settings
            )
            pairs = {"sim_aou": (icl - zs, ft - zs), "sim_am": (icl_map, ft_map)}
            for name, (a, b) in (pairs | {"sim_am_before": (icl_map, zs_map)}).items():
                expected = float(F.cosine_similarity(a, b, dim=-1).mean())
                assert found[name] == pytest.approx(expected, abs=1e-4)


def training(steps):
    tasks = tuple(tuple(Scoring(f"{n}:", label) for n in (1, 22, 333)) for label in ("a", "bc"))
    return ConceptTraining(tasks, tasks, 3, steps, 4, 0.05, 0, "")


def test_concept_tokens_act_as_new_words_of_a_model_with_tied_weights():
    model = loaded(write_model("gpt2"))
    concepts = Concepts(model, training(5))
    concepts.learn(Path("state.safetensors"))
    grown, size = copy.deepcopy(model.network), model.network.config.vocab_size
    grown.resize_token_embeddings(size + 6, mean_resizing=False)
    grown.requires_grad_(False).get_input_embeddings().weight[size:] = concepts.tokens.flatten(0, 1)

    text = model.tokenizer("22:bc").input_ids
    for task, found in enumerate(concepts.log_probabilities("22:bc")):
        words = [size + 3 * task + n for n in range(3)]
        logs = grown(torch.tensor([text + words])).logits[0, -4:-1].log_softmax(-1)
        assert found == pytest.approx(float(logs[range(3), words].sum()), abs=1e-4)
    logs = grown(torch.tensor([words + text])).logits[0, -3:-1, :size].log_softmax(-1)
    losses = concepts.losses(training(5).held_out)
    assert losses[4] == pytest.approx(-float(logs[range(2), text[-2:]].sum()), abs=1e-4)


def test_concept_tokens_learn_their_task_and_resume_exactly(monkeypatch):
    model = loaded(write_model())
    whole, held_out = Concepts(model, training(60)), training(60).held_out
    before = np.mean(whole.losses(held_out))
    whole.learn(Path("whole.safetensors"))
    assert np.mean(whole.losses(held_out)) < 0.6 * before

    Concepts(model, training(25)).learn(Path("cut.safetensors"))
    resumed, steps = Concepts(model, training(60)), []
    draws = concepts_module.Draws
    monkeypatch.setattr(concepts_module, "Draws", lambda *a: steps.append(a[-1]) or draws(*a))
    resumed.learn(Path("cut.safetensors"))
    assert steps == list(range(25, 60))
    assert torch.equal(resumed.tokens, whole.tokens)


def test_stored_concept_tokens_are_learnt_further():
    stored = Path(shutil.copy(ROOT / "tests/fixtures/concepts-1/concepts.safetensors", "."))
    tokens, model = load_file(stored)["tokens"].clone(), loaded(write_model())
    finished, longer = Concepts(model, training(25)), Concepts(model, training(26))
    for concepts in (finished, longer):
        concepts.learn(stored)
    assert torch.equal(finished.tokens, tokens)
    assert 0 < (longer.tokens - tokens).abs().max() < 0.2  # one step


def test_candidates_rank_by_their_own_tasks_share_and_not_its_probability():
    assert ranking(np.array([[-10.0, -5.0], [-30.0, -90.0], [-20.0, -21.0]]), 0, 50) == [1, 2, 0]
