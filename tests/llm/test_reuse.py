"""Sharing keys and values changes no score and no reply, and saves what it should."""

import math
import random
from pathlib import Path

import pytest
import torch
from texts import episodes, write_datasets
from tiny_models import FAMILIES, SMALLEST, loaded, write_model

from dualicl.core.errors import JobError
from dualicl.llm import prefix_tree, prompting
from dualicl.llm.local import Local
from dualicl.llm.parsing import first_line
from dualicl.llm.requests import Chat, Completion, Scoring

pytestmark = pytest.mark.llm


def served(backend, requests):
    replies = {}
    backend.serve(requests, replies.__setitem__)
    return replies


def plain_scores(model, request):
    """One whole pass, with nothing of ours in it."""
    tokens = model.tokenizer(request.context + request.continuation).input_ids
    start = len(model.tokenizer(request.context).input_ids)
    with torch.no_grad():
        logs = model.network(torch.tensor([tokens])).logits[0].log_softmax(-1)
    return [float(logs[place - 1, tokens[place]]) for place in range(start, len(tokens))]


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_of_random_overlapping_requests_equal_plain_passes(family, monkeypatch):
    monkeypatch.setattr(prefix_tree, "PASS_TOKENS", 24)
    model, rng = loaded(write_model(family), context=2000), random.Random(0)
    assert model.shared_context == {"mistral": 40, "bloom": 0}.get(family, math.inf)
    backend, stem = Local(model), "".join(rng.choices("ab", k=90))

    def text(shortest):
        return "".join(rng.choices("ab", k=rng.randint(shortest, 5)))

    for _ in range(6):  # the cache carries over from call to call
        requests = [
            Scoring(stem[: rng.choice([1, 8, 30, 90])] + text(0), text(1)) for _ in range(12)
        ]
        replies = served(backend, requests)
        for request in requests:
            expected = plain_scores(model, request)
            assert replies[request]["log_probabilities"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_written_replies_equal_those_of_transformers(family):
    model = loaded(write_model(family), context=2000)
    requests = [Completion("1+2=4\n" * k + f"{n}+5=", 3 + n) for k in (0, 2, 9) for n in range(4)]
    backend = Local(model)
    replies = served(backend, requests[:7]) | served(backend, requests[7:])
    for request in requests:
        prompt = model.tokenizer(request.prompt, return_tensors="pt").input_ids
        written = model.network.generate(prompt, max_new_tokens=request.max_tokens, do_sample=False)
        text = model.tokenizer.decode(written[0, prompt.shape[1] :], skip_special_tokens=True)
        assert replies[request]["text"] == first_line(text)[0]


def test_the_demonstrations_go_through_the_model_once_for_all_queries_labels_and_k():
    write_datasets()
    model, counts = loaded(write_model()), []
    model.network.register_forward_pre_hook(lambda _, inputs: counts.append(inputs[0].numel()))
    episode = episodes({"kind": "dataset", "name": "poem_sentiment"}, k=64, count=10)[0]
    befores = [prompting.preamble(episode.demonstrations[:k], episode.layout) for k in (8, 32, 64)]
    requests = [
        r for b in befores for q in episode.queries for r in prompting.direct(b, q, episode.layout)
    ]
    served(Local(model), requests)
    own = sum(len(q.input) + 1 + len("".join(q.options)) for q in episode.queries)
    assert len(befores[-1]) < sum(counts) < len(befores[-1]) + 3 * own


def test_a_pretrained_models_scores_and_chat_equal_plain_passes():
    write_datasets()
    model = loaded(SMALLEST)
    episode = episodes({"kind": "dataset", "name": "mr"}, k=32, count=2, template="input_output")[0]
    requests = []
    for word in (prompting.direct, prompting.channel):
        before = prompting.preamble(
            episode.demonstrations, episode.layout, word is prompting.channel
        )
        requests += [r for query in episode.queries for r in word(before, query, episode.layout)]
    chat = Chat("Be brief.", "What is 2 + 3?", 12)
    replies = served(Local(model), [*requests, chat])
    for request in requests[1::2]:
        expected = plain_scores(model, request)
        assert replies[request]["log_probabilities"] == pytest.approx(expected, abs=1e-4)
    prompt = model.tokenizer.apply_chat_template(
        chat.messages(), add_generation_prompt=True, return_tensors="pt"
    )
    written = model.network.generate(**prompt, max_new_tokens=12, do_sample=False)
    new = written[0, prompt.input_ids.shape[1] :]
    assert replies[chat]["text"] == model.tokenizer.decode(new, skip_special_tokens=True)


def test_a_prompt_past_the_context_gets_no_reply():
    fits, too_long = Scoring("a" * 8, "b"), Scoring("a" * 9, "b")  # and the first token
    requests = [fits, too_long, Completion("a" * 5, 4), Completion("a" * 5, 5)]
    assert set(served(Local(loaded(write_model(), context=10)), requests)) == {fits, requests[2]}


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_model_is_refused(file):
    name = write_model()
    Path(name, file).write_bytes(b"broken")
    with pytest.raises(JobError, match="cannot load tiny"):
        loaded(name)


def test_a_model_without_a_chat_template_says_so():
    with pytest.raises(JobError, match="set chat: false"):
        served(Local(loaded(write_model())), [Chat("", "hello", 3)])
