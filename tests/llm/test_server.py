"""The HTTP back end, against a stand-in that fails on demand."""

import json
import math
import os
import re
import shutil
import signal
import time
from email.utils import formatdate
from pathlib import Path

import pytest
from in_process import curve, run_study, write_study
from texts import write_datasets
from workspaces import Workspace, wait_for

from dualicl.core.errors import JobError
from dualicl.llm.server import NO_PENALTY
from dualicl.store import tables

pytestmark = pytest.mark.llm
KEY = "sk-never-written-down"
SUMS = {
    "world": "addition",
    "prompts": {"kind": "demonstrations", "k": [0, 2], "seeds": 2, "count": 3},
}


def write(server, experiment=SUMS, model=None, **keys):
    served = {"url": server.url, "backoff": 0.01, "concurrency": 1, **keys}
    write_study(
        experiment, model={"name": "adder", "context": 999, "server": served} | (model or {})
    )


def distinct(bodies):
    return {json.dumps(body, sort_keys=True) for body in bodies}


@pytest.mark.parametrize("chat", [True, False])
def test_a_server_that_adds_is_right_about_addition_and_wrong_about_the_bias(server, chat):
    write(server, model={"chat": chat}, options={"seed": 3, "temperature": None})
    run_study()
    assert (curve("model", "retrieval_error_rate"), curve("model", "error_rate")) == (
        [0, 0],
        [1, 1],
    )
    assert len(server.received) == 12
    expected = {"model", "seed", "max_tokens", "messages" if chat else "prompt", *NO_PENALTY}
    assert set(server.received[0]) == expected
    assert facts()["decoding"].startswith("sampled")


def test_transient_failures_are_retried_after_growing_waits(server):
    server.script = [500, 503, 500, 500, None, 429, "hang", "no body", "no choices"]
    write(server, timeout=2, backoff=0.05)
    run_study()
    assert curve("model", "retrieval_error_rate") == [0, 0]
    assert len(server.received) == 12 + 8
    waits = [b - a for a, b in zip(server.times, server.times[1:], strict=False)]
    assert all(wait >= 0.05 * 2**n for n, wait in enumerate(waits[:4]))
    assert waits[5] >= 0.3  # what the server asked for


def test_an_empty_reply_is_kept_and_counted_apart(server):
    server.script = ["empty"] * 3
    write(server)
    run_study()
    assert curve("model", "unparsable") == [0.5, 0]
    assert len(server.received) == 12
    assert facts()["unparsable replies"].startswith("3 of 12")


def test_a_lasting_failure_stops_the_job_and_loses_nothing(server):
    server.script = [None] * 5 + [500] * 3
    write(server, retries=2)
    with pytest.raises(JobError, match=r"failed 3 times.*status 500"):
        run_study()
    assert len(server.received) == 8
    run_study()
    assert len(server.answered) == len(distinct(server.answered)) == 12


def test_the_cap_covers_a_whole_run_with_its_retries(server):
    server.script = [500]
    write(server, SUMS | {"sweep": {"world.digits": [2, 3]}}, max_requests=15, concurrency=3)
    with pytest.raises(JobError, match="max_requests of 15"):
        run_study()
    assert len(server.received) == 15
    run_study()
    assert len(server.answered) == len(distinct(server.answered)) == 24


def test_a_long_prompt_is_marked_whether_the_server_refuses_it_or_not(server):
    server.script = [None] * 3 + ["too long"]
    write(server, model={"chat": False})
    run_study()
    assert (curve("model", "too_long"), curve("model", "accuracy")) == (
        [0, pytest.approx(1 / 6)],
        [0],
    )
    write(server, model={"chat": False, "context": 12})
    run_study()
    assert curve("model", "too_long") == [0, 1]
    refusing = SUMS | {"predictors": {"model": {"kind": "language_model", "overflow": "refuse"}}}
    write(server, refusing, model={"chat": False, "context": 12})
    with pytest.raises(JobError, match="k = 2 is past the context"):
        run_study()


def test_a_refused_or_cut_prompt_is_asked_again_only_with_a_longer_context(server):
    server.script, server.reads = [None] * 3 + ["too long"], lambda tokens: tokens[-3:]
    write(server, model={"chat": False, "context": 12})
    run_study()
    assert curve("model", "too_long") == [0, 1]
    write(server, model={"chat": False, "context": 11})
    run_study()
    assert len(server.received) == 12
    server.reads = list
    for context in (50, 60):
        write(server, model={"chat": False, "context": context})
        run_study()
        assert (curve("model", "too_long"), len(server.received)) == ([0, 0], 18)


def test_a_cut_to_below_the_limit_stops_the_job(server):
    server.reads = lambda tokens: tokens[-1:]
    write(server)
    with pytest.raises(JobError, match="the server cut a prompt"):
        run_study()


def test_options_are_scored_by_the_servers_log_probabilities(server):
    write_datasets()
    reviews = SUMS | {"world": {"kind": "dataset", "name": "mr"}}
    server.script = ["no echo"]
    write(server, reviews, logprobs=True, options={"max_tokens": None, "max_completion_tokens": 64})
    with pytest.raises(JobError, match="does not return a prompt's log-probabilities"):
        run_study()
    run_study()
    assert curve("model", "accuracy") == [1, 1]
    assert {(b["max_tokens"], b.get("max_completion_tokens")) for b in server.received} == {
        (1, None)
    }


def facts():
    return {row["name"]: row["text"] for row in tables.read(Path("results/mine"), "facts")}


@pytest.mark.parametrize(
    ("status", "body", "is_too_long"),
    [
        (400, {"error": "This model's maximum context length is 9 tokens"}, True),
        (400, {"detail": "The prompt is too long"}, True),
        (422, {"error": "`inputs` tokens + `max_new_tokens` must be <= 9"}, True),
        (500, {"error": {"message": "too much", "type": "exceed_context_size_error"}}, True),
        (500, {"error": {"message": "Context size has been exceeded.", "code": 500}}, False),
    ],
)
def test_an_overflow_is_told_from_a_busy_server(server, status, body, is_too_long):
    server.script = [(status, body, {})]
    write(server)
    run_study()
    assert (curve("model", "too_long")[0] > 0, len(server.received)) == (
        is_too_long,
        13 - is_too_long,
    )


@pytest.mark.parametrize(
    "body", [{"error": "no such adapter"}, {"detail": "no such adapter"}, "no such adapter"]
)
def test_a_refusal_has_the_servers_words(server, body):
    server.script = [(400, body, {})]
    write(server)
    with pytest.raises(JobError, match=r"status 400: no such adapter$"):
        run_study()


def test_filtered_queries_are_counted_apart_and_not_asked_again(server):
    stopped = {"choices": [{"message": {"content": "1"}, "finish_reason": "content_filter"}]}
    server.script = [
        (400, {"error": {"code": "content_filter"}}, {}),
        *[None] * 2,
        (200, stopped, {}),
    ]
    for keys in ({}, {"metrics": "filtered", "compare_with": "model"}):
        write(server, SUMS | keys)
        run_study()
    assert (
        curve("model", "filtered")
        == curve("model", "retrieval_error_rate")
        == [pytest.approx(1 / 6)] * 2
    )
    assert (curve("model", "unparsable"), len(server.received)) == ([0, 0], 12)
    assert facts()["stopped by a content filter"].startswith("2 of 12")


def test_a_date_to_retry_after_is_obeyed(server):
    class Soon:
        def items(self):
            return [("retry-after", formatdate(time.time() + 2, usegmt=True))]

    server.script = [(503, {}, Soon())]
    write(server)
    run_study()
    assert server.times[1] - server.times[0] > 0.9


@pytest.mark.parametrize("start", ["\n", "<think>\n\n</think>\n\n"])
def test_a_completion_is_read_past_blank_lines_and_reasoning(server, start):
    server.writes = (start + "{}\n1(?)1=2 and so on, and on, and on, past the budget").format
    write(server, model={"chat": False})
    run_study()
    assert curve("model", "retrieval_error_rate") == [0, 0]


def test_reasoning_that_is_cut_off_is_no_answer_until_there_are_tokens_for_it(server):
    server.writes = ("<think>The answer is 1." + " Or not?" * 50 + "</think>\n{}").format
    write(server)
    run_study()
    assert curve("model", "unparsable") == [1, 1]
    assert "12 ran out of tokens: raise the predictor's max_tokens" in facts()["unparsable replies"]
    write(server, SUMS | {"predictors": {"model": {"kind": "language_model", "max_tokens": 200}}})
    run_study()
    assert curve("model", "retrieval_error_rate") == [0, 0]


def test_only_the_spoilt_replies_of_release_0_1_are_asked_again(server):
    server.script = ["too long", "empty"]
    write(server, model={"chat": False})
    run_study()
    (path,) = Path("store/replies").glob("*/*.jsonl")
    header, *entries = map(json.loads, path.read_text().splitlines())
    for entry in entries:
        del entry["check"], entry["reply"]["version"]
    path.write_text("".join(json.dumps(entry) + "\n" for entry in (header, *entries)))
    server.script = ["too long"]
    for _ in range(2):
        shutil.rmtree("store/evaluate")
        shutil.rmtree("store/table")
        run_study()
        assert len(server.received) == 14


def test_tokens_are_aligned_without_their_spaces_or_the_job_stops(server):
    write_datasets()
    prompts = SUMS["prompts"] | {"template": "input_output"}
    reviews = {"world": {"kind": "dataset", "name": "mr"}, "prompts": prompts}
    server.echoes = lambda token: token.lstrip(" ")
    write(server, reviews, logprobs=True)
    run_study()
    assert curve("model", "accuracy") == [1, 1]
    server.echoes = lambda token: "token_id:7"
    write(server, reviews, {"revision": "next"}, logprobs=True)
    with pytest.raises(JobError, match="do not spell the text"):
        run_study()


def test_the_key_reaches_the_server_and_no_file_or_log(server, tmp_path):
    server.script = [None, 401]
    write(server)
    workspace, env = (
        Workspace(tmp_path),
        {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.url + "x"},
    )
    workspace.run(succeeds=False, env=env)
    assert "status 401" in workspace.output
    assert KEY not in workspace.output
    assert server.keys == {f"Bearer {KEY} /v1/chat/completions"}
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]


def test_after_a_kill_or_a_new_parser_no_finished_request_is_sent_again(server, tmp_path):
    server.script, server.delay = [None] * 7 + ["hang"] * 3, 0.02
    write(server, SUMS | {"sweep": {"world.digits": [2, 3]}}, concurrency=3)
    workspace = Workspace(tmp_path, own_code=True)
    process = workspace.start()
    wait_for(lambda: len(server.received) == 10)  # all three threads have kept their last reply
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert (len(server.answered), server.most_open) == (7, 3)
    server.released.set()

    assert workspace.run()["evaluate"] == 2
    assert len(server.answered) == len(distinct(server.answered)) == 24
    assert server.most_open == 3  # though two jobs ran side by side

    parser = tmp_path / "src/dualicl/llm/parsing.py"
    parser.write_text(parser.read_text() + "\nnumber = lambda *reply: None\n")
    assert workspace.run()["evaluate"] == 2
    assert {r["value"] for r in workspace.table("mine") if r["metric"] == "unparsable"} == {1}
    assert len(server.answered) == 24


def test_the_right_answers_probability_is_among_the_options(server):
    write_datasets()
    prompts = {"kind": "demonstrations", "k": 2, "seeds": 2, "count": 4}
    predictors = {"model": "language_model", "chance": "chance"}
    experiment = {"world": {"kind": "dataset", "name": "mr"}, "prompts": prompts}
    write(server, experiment | {"predictors": predictors}, logprobs=True)
    run_study()
    assert curve("model", "right_probability") == pytest.approx([1 / (1 + math.exp(-2.9))])
    assert curve("chance", "right_probability") == [0.5]


def test_or_that_of_writing_it_which_is_asked_for_only_if_it_is_listed(server):
    def adding(tokens):
        a, b, answer = map(int, re.findall(r"\d+", tokens[-2]))
        return [0.0] * (len(tokens) - 2) + [math.log(0.6 if a + b == answer else 0.1), -0.5]

    server.scores = adding
    sums = SUMS | {"prompts": SUMS["prompts"] | {"k": 2}}
    write(server, sums, {"chat": False}, logprobs=True)
    run_study()
    assert len(server.received) == 6
    claim = {"kind": "below", "left": "model.right_probability", "right": 0.5}
    listed = sums | {"metrics": "right_probability", "claims": {"rare": claim}}
    write(server, listed, {"chat": False}, logprobs=True)
    run_study()
    assert len(server.received) == 18
    for metric, chance in (("retrieval_probability", 0.6), ("right_probability", 0.1)):
        assert curve("model", metric) == pytest.approx([chance * math.exp(-0.5)])
    write(server, listed, {"chat": False})
    run_study()
    (row,) = tables.read(Path("results"), "claims")
    assert row["verdict"] == "not_applicable"
    assert "on a server without logprobs" in row["evidence"]
