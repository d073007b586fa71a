"""Keeping replies, and reading answers out of them."""

import json
from pathlib import Path
from statistics import fmean

import pytest

from dualicl.core.errors import JobError
from dualicl.llm import parsing, refusals, requests
from dualicl.llm.replies import Replies, request_key
from dualicl.llm.requests import Chat, Completion, Scoring

LATEX_MARKS = (r"\, ", r" \, ", "~", r"\text{,}", r",\,", r"{\,}", r"\,\!", r"\thinspace ")
BLOCKS = (
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>"),
)
MODEL = {"name": "some/model", "revision": "abc"}


@pytest.mark.parametrize(
    ("text", "finished", "number"),
    [
        ("151", True, "151"),
        (" **1,151**.\nBecause 2 = 3", True, "1151"),
        ("-4", True, "-4"),
        ("54(?)97=152", True, "152"),
        ("54 + 97 = 151, and 151 + 1 = 152.", True, "152"),
        ("The answer is: 152", True, "152"),
        ("152\nbecause of the", False, "152"),
        ("The sum is 151.", True, "151"),
        ("54(?)97 is 152", True, "152"),
        ("1 + 1 = 2\nSo $\\boxed{152}$", True, "152"),
        ("54(?)97 = 152\n\nCheck: 73 + 80 + 1 = 154", True, None),
        ("15", False, None),
        ("73(?)80=154\n59(?)22=82 and", False, None),
        ("x = 54 + 97", True, None),
        ("= 151.5", True, None),
        ("151 or 152", True, None),
        ("Could you give the 2 examples?", True, None),
        ("", True, None),
        ("$\\boxed{14{,}686}$", True, "14686"),
        ("14 231", True, "14231"),
        ("The answer is 1\u202f234\u202f567.", True, "1234567"),
        ("So $= -14\\,231$", True, "-14231"),
        ("14'231\nand", False, "14231"),
        ("The answer is 14 23", False, None),
        ("\\boxed{14{,", False, None),
        *((f"\\boxed{{14{mark}686}}", True, "14686") for mark in LATEX_MARKS),
        ("The answer is 14\u2007686", True, "14686"),
        ("The answer is 14, 686", True, None),
        ("The answer is 57 100% sure", True, "57"),
        ("Answer: 579 123(?)456=580", True, "579"),
        *((f"{start}the answer is 56, no{end}57", True, "57") for start, end in BLOCKS),
        *((f"{start}the answer is 56, no", False, None) for start, _ in BLOCKS),
        ("<think>56</think><answer>57</answer>", True, "57"),
        ("57\n<reasoning>12+44=56</reasoning>", True, "57"),
        ("the answer is 56</think>", True, None),
        ("152 15", True, None),
        ("<think>maybe the answer is 56, no</think> 57", True, "57"),
        ("maybe the answer is 56\n</think>\n\n57", True, "57"),
        ("[THINK]the answer is 56[/THINK]The sum is 57", True, "57"),
        ("<think>so the answer is 56, but", False, None),
        ("<Thinking>the answer is 56</Thinking>", True, None),
        ("\n\n57\n", True, "57"),
    ],
)
def test_numbers(text, finished, number):
    assert parsing.number({"text": text, "finished": finished}) == number


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (" equivalent\nmore", "equivalent"),
        ("Not equivalent.", "not_equivalent"),
        ("Output: **equivalent**", "equivalent"),
        ("equivalent or not_equivalent", None),
        ("they are not equivalent", None),
        ("*", "*"),
        ("...", None),
        ("<think>\n\n</think>\n\nequivalent", "equivalent"),
        ("<think>Output: equivalent", None),
    ],
)
def test_options(text, option):
    assert parsing.option({"text": text}, ("equivalent", "not_equivalent", "*", "$")) == option


@pytest.mark.parametrize(
    ("tokens", "continuation", "mean"),
    [
        (["Output", ":", " not", " so"], " not so", -3.5),
        (["Output", ":", "▁not", "▁so"], " not so", -3.5),
        ([":", " caf", "\ufffd", "\ufffd"], " café", -3),
        (["a", "b", "c", ":é"], "é", -4),
        (["Output", ":", " not", " quite"], " not so", None),
        (["Output", ":", "Pos", "itive"], " Positive", -3.5),
        (["Output", ":", "not", "so"], " not so", -3.5),
        (["Output", ":", "", "7"], " 7", -3.5),
        (["Output", ":", "red", "<0x0A>"], " red\n", -3.5),
    ],
)
def test_a_servers_tokens_are_matched_to_the_continuation(tokens, continuation, mean):
    reply = {"tokens": tokens, "log_probabilities": [-1, -2, -3, -4]}
    values = parsing.log_probabilities(reply, continuation)
    assert (values and fmean(values)) == mean


def test_a_label_that_was_cut_off_or_an_invented_example_is_no_answer():
    cut = {"text": "red", "finished": False}
    assert [parsing.option(cut, ("red", other)) for other in ("red wine", "blue")] == [None, "red"]
    assert parsing.option({"text": "[Thinking]"}, ("thinking", "feeling")) == "thinking"
    assert parsing.number({"text": "\n12(?)30=43", "finished": True}, is_completion=True) is None


@pytest.mark.parametrize(
    ("status", "error", "meaning"),
    [
        (500, {"message": "maximum context length is 9 tokens"}, "too_long"),
        (400, {"message": "Context size has been exceeded."}, "transient"),
        (400, {"message": "ContextWindowExceededError: content_policy_fallback=None"}, "too_long"),
        (400, {"message": "Unrecognized request argument: content_filter"}, "permanent"),
        (422, [{"msg": "Field required", "input": "our content policy is too long"}], "permanent"),
        (422, "max_new_tokens must be <= 32. Given: 64", "permanent"),
        (400, {"message": "Your prompt was flagged", "code": "invalid_prompt"}, "filtered"),
        (400, {"message": "No.", "code": "data_inspection_failed"}, "filtered"),
    ],
)
def test_what_an_error_means(status, error, meaning):
    assert refusals.meaning(status, json.dumps({"error": error})) == meaning


def test_a_reply_belongs_to_its_model_revision_and_whole_request():
    request = Completion("1+1=", 4)
    Replies(Path(), MODEL).keep(request, {"text": "2"})
    again = Replies(Path(), MODEL)
    assert again.get(request) == {"text": "2"}
    assert not any(
        map(again.get, [Completion("1+1=", 5), Completion("1+1= ", 4), Chat("", "1+1=", 4)])
    )
    assert Replies(Path(), MODEL | {"revision": "abd"}).get(request) is None


def test_a_torn_line_loses_only_itself_and_a_later_format_is_refused():
    replies, requests = Replies(Path(), MODEL), [Completion(text, 1) for text in "abc"]
    for request in requests:
        replies.keep(request, {"text": request.prompt})
    (file,) = replies.folder.iterdir()
    file.write_bytes(file.read_bytes()[:-6])
    Replies(Path(), MODEL).keep(Completion("d", 1), {"text": "d"})
    found = Replies(Path(), MODEL)
    assert [bool(found.get(Completion(text, 1))) for text in "abcd"] == [True, True, False, True]
    file.write_text(file.read_text().replace("replies/1", "replies/2"))
    with pytest.raises(JobError, match="upgrade dualicl"):
        Replies(Path(), MODEL)


def test_every_type_of_request_keeps_the_key_that_release_0_1_stored():
    options = (Scoring("so so:", " yes"), Scoring("so so:", " nö"))
    tuning = ("fine: yes\n", ("fine: yes",), (options,), 0.01, 3, requests.COMPARISON_VERSION)
    concepts = ((options,), (options[:1],), 10, 1000, 16, 0.01, 3, requests.CONCEPTS_VERSION)
    stored = {
        options[1]: "c9f448317f6ca560e27c4af873e8d554",
        Completion("1 + 1 =", 8): "9d2c6e13da2a912966feaad8dfe349fc",
        Chat("Be brief.", "1 + 1?", 8): "1f33292ab2a2255af81f0bbd567d6362",
        requests.Comparison(*tuning): "8246010f0607ba6d54863e91f158a08d",
        requests.ConceptTraining(*concepts): "67e57659a0cac87fbbafd9365029448c",
        requests.ConceptScoring("abc", "fine: yes"): "5f2d037b7f15386ac86b301bcb5f6bc3",
    }
    assert {request: request_key(request) for request in stored} == stored
    types = {t for t in vars(requests).values() if hasattr(t, "_fields")}
    assert types - set(map(type, stored)) == {requests.PrecisionCheck}  # which came later
    assert Replies(Path("store"), MODEL).folder == Path("store/replies/some_model-f01536d25503f4d6")


def test_a_reply_with_a_changed_digit_is_asked_again(tmp_path):
    replies = Replies(tmp_path, MODEL)
    for text in ("151", "252"):
        replies.keep(Completion(text, 5), {"text": text})
    (path,) = replies.folder.iterdir()
    path.write_text(path.read_text().replace('"151"', '"153"'))
    found = [Replies(tmp_path, MODEL).get(Completion(text, 5)) for text in ("151", "252")]
    assert found == [None, {"text": "252"}]
