"""Models and labels that would give wrong scores without a word."""

import json
from itertools import product
from pathlib import Path

import pytest
import torch
import transformers
from in_process import curve, prepare, run_study, write_study
from tiny_models import SMALLEST, loaded, write_model
from tokenizers import Tokenizer, processors

from dualicl.core.context import Context
from dualicl.core.errors import JobError
from dualicl.llm.local import Local
from dualicl.llm.model import Model
from dualicl.llm.requests import Chat, Completion, Scoring

pytestmark = pytest.mark.llm
NAMES = ("Ivy", "Tom", "Ann", "Bob", "Eve", "Max", "Zoe", "Sam")


def served(model, requests):
    replies = {}
    Local(model).serve(requests, replies.__setitem__)
    return replies


def copying(labels, predictors):
    for file, names in (("train.jsonl", NAMES[:5]), ("test.jsonl", NAMES[5:])):
        rows = ({"input": f"{n} chose {c}.", "output": c} for n, c in product(names, labels))
        Path(file).write_text("\n".join(map(json.dumps, rows)))
    world = {"kind": "text_file", "train": "train.jsonl", "test": "test.jsonl"}
    prompts = {"kind": "demonstrations", "k": 12, "seeds": 2, "count": 12, "template": "natural"}
    experiment = {"world": world, "prompts": prompts | {"balanced": True}, "predictors": predictors}
    write_study(experiment, model={"name": SMALLEST, "chat": False})


@pytest.mark.parametrize("labels", [("red", "red wine", "blue", "blue cheese"), ("1", "5", "10")])
def test_a_label_that_begins_another_is_not_favoured(labels):
    per_token = {"kind": "language_model", "label_score": "per_token"}
    copying(labels, {"model": "language_model", "per_token": per_token})
    run_study()
    assert curve("model", "accuracy")[0] > 0.95 > curve("per_token", "accuracy")[0]


def test_where_that_cannot_be_helped_the_report_says_so():
    copying(("1", "5", "10"), {"tuned": "fine_tuned", "model": "language_model"})
    for separators, remarks in (('[" ", "\\n"]', 1), ('[" ", " "]', 2)):
        run = prepare(set=[f"experiments.mine.prompts.separators={separators}"])
        assert (
            sum("one label begins another" in notice for notice in run.pipeline.notices) == remarks
        )


def test_an_appended_end_token_changes_no_reply():
    name = write_model()
    requests = [Scoring("so so:", " yes"), Completion("1 + 1 =", 6)]
    plain = served(loaded(name), requests)
    core = Tokenizer.from_file(f"{name}/tokenizer.json")
    core.post_processor = processors.TemplateProcessing("<s> $A <s>", special_tokens=[("<s>", 0)])
    core.save(f"{name}/tokenizer.json")
    model = loaded(name)
    assert model.tokenizer("a").input_ids[-1] == 0
    assert served(model, requests) == plain


def test_a_model_that_reads_both_ways_is_refused():
    name = write_model()
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4}
    config = transformers.RobertaConfig(vocab_size=257, intermediate_size=32, **sizes)
    torch.manual_seed(0)
    transformers.RobertaForMaskedLM(config).save_pretrained(name)
    with pytest.raises(JobError, match="is no causal language model"):
        loaded(name)


def test_a_block_that_the_chat_template_opens_is_part_of_the_reply():
    model, chat = loaded(write_model()), Chat("", "hello", 3)
    model.tokenizer.chat_template = "{{ messages[0].content }}<think>\n"
    assert served(model, [chat])[chat]["text"].startswith("<think>")


def test_a_size_is_counted_from_the_files_or_its_guess_is_announced():
    name = write_model(folder="tiny-7B")
    counted = Model.model_validate({"name": name}, context=Context(folder=Path.cwd())).parameters
    assert counted == loaded(name).network.num_parameters()
    for name, is_guessed in (("nobody/phi-4", True), ("nobody/Mistral-7B", False)):
        write_study({"world": "addition", "prompts": "demonstrations"}, model=name)
        assert any("are guessed" in notice for notice in prepare().pipeline.notices) == is_guessed
