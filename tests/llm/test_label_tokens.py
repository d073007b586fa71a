"""Only a label's own tokens are scored, however the prompt's last blanks are split before it."""

from pathlib import Path

import numpy as np
import pytest
import torch
from tiny_models import loaded, write_model

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.setup import Setup
from dualicl.llm import loading, replies
from dualicl.llm.cached_client import CachedClient
from dualicl.llm.local import tokenise
from dualicl.llm.model import Model
from dualicl.llm.predicting import PromptedModel
from dualicl.llm.requests import Scoring
from dualicl.llm.template import Template

pytestmark = pytest.mark.llm
#: Runs of blanks, as a byte-level tokenizer spells them, and a word.
MERGES = [("Ċ", "Ċ"), ("ĊĊ", "Ċ"), ("Ġ", "Ċ"), ("ĉ", "ĉ"), ("č", "Ċ"), ("n", "o")]


@pytest.fixture
def model():
    name = write_model(merges=MERGES)
    loading.load.cache_clear()
    return Model.model_validate({"name": name}, context=Context(folder=Path.cwd()))


@pytest.mark.parametrize("blanks", ["\n", "\n\n", "\n\n\n", "\n\n\n\n", " \n", "\t\t", "\r\n"])
def test_unparsable_is_what_a_plain_pass_leaves_to_other_words(model, blanks):
    template = Template(start="Go" + blanks, example="{y}" + blanks, labels=["é", "no"])
    predict = PromptedModel(model, template, None, Setup(device="cpu"))
    (law,) = predict(Sequences((2,), np.zeros((1, 3, 0)), np.array([[1, 0, 1]])))

    plain, chances = predict._own.loaded, []
    for label, length in (("é", 2), ("no", 1)):
        tokens = plain.tokenizer(blanks.join(["Go", "no", "é", label])).input_ids
        with torch.no_grad():
            each = plain.network(torch.tensor([tokens])).logits[0].softmax(-1)
        chances.append(np.prod([each[-n - 1, tokens[-n]] for n in range(1, length + 1)]))
    assert 1 - law.unparsable[0] == pytest.approx(sum(chances), rel=1e-3)


def test_a_token_that_spans_the_join_counts_for_the_continuation(model):
    tokenizer = loaded("./tiny").tokenizer
    (scored,) = tokenise(tokenizer, [Scoring("say n", "ow")])
    assert tokenizer.decode(scored.tokens[scored.start :]) == "now"


def test_stored_scores_are_reused_unless_their_prompt_ends_in_several_blanks(model):
    client = CachedClient(model, Setup(device="cpu"))
    requests = [Scoring("so\n", "no"), Scoring("so\n\n", "no")]
    for request in requests:
        client.replies.keep(request, {"log_probabilities": [-1.0, -2.0], "length": 6, "version": 2})
    assert [len(reply["log_probabilities"]) for reply in client.ask(requests)] == [2, 1]
    reopened = CachedClient(model, Setup(device="cpu"))
    assert reopened.ask(requests) == client.ask(requests) and "backend" not in vars(reopened)
    assert replies.method_version("v", requests[:1]) == "v"
    assert replies.method_version("v", requests) != "v"
