"""The back end that asks an OpenAI-compatible server, through the official client."""

import json
import os
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any

import tenacity

from dualicl import store
from dualicl.core.errors import JobError
from dualicl.llm import refusals
from dualicl.llm.model import Model
from dualicl.llm.parsing import first_line
from dualicl.llm.requests import Chat, Keep, Reply, Request, Scoring, most_tokens, whole_text
from dualicl.store.atomic import write_json

#: Unless a request says otherwise, servers apply the penalty in a model's generation_config.json,
#: or one of their own, and it falls on the labels that the prompt has shown. These are the names
#: by which vLLM, llama.cpp and `transformers serve` turn it off.
NO_PENALTY = {"repetition_penalty": 1.0, "repeat_penalty": 1.0, "frequency_penalty": 0.0}
_UNSUPPORTED = re.compile(r"(?i)unsupported|not (be )?support|deprecated|\bonly\b")
MAX_WAIT_SECONDS = 120
FILTERED: Reply = {"filtered": True, "length": 0}
CUT_OFF: Reply = {"text": "", "finished": False, "length": 0}


class RequestBudget:
    """The cap on the requests that one run sends to one server, over all of its jobs.

    The caller holds the server's lock, so only its own threads count at the same time.
    """

    def __init__(self, path: Path, run: str, limit: int) -> None:
        self.path, self.run, self.limit = path, run, limit
        self.counting = threading.Lock()
        self.counts: dict[str, int] = {}
        with suppress(OSError, ValueError):
            self.counts = store.read_json(path)

    def spend(self) -> None:
        """Count a request before it is sent."""
        with self.counting:
            if self.counts.get(self.run, 0) >= self.limit:
                raise JobError(
                    f"this run has sent its max_requests of {self.limit:,}. The replies are kept: "
                    "run again to go on, or raise the server's max_requests"
                )
            self.counts[self.run] = self.counts.get(self.run, 0) + 1
            write_json(self.path, self.counts)


class RequestFields:
    """Builds a request's body. No one set of fields suits all servers, so refused ones go."""

    def __init__(self, model: Model) -> None:
        assert model.server
        self.name, self.options = model.name, model.server.options
        self.refused: set[str] = set()

    def body(self, request: Request) -> dict[str, Any]:
        ours: dict[str, Any] = {"temperature": 0}
        if not isinstance(request, Scoring):  # no stop at a newline: a reply may begin with one
            limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
            ours |= NO_PENALTY | {limit: request.max_tokens}
        body = {key: value for key, value in ours.items() if key not in self.refused}
        body["model"] = self.name
        if isinstance(request, Chat):
            body["messages"] = request.messages()
        else:
            body["prompt"] = whole_text(request)
        body |= self.options
        if isinstance(request, Scoring):  # reading its reply relies on these
            body |= {"max_completion_tokens": None, "max_tokens": 1, "echo": True, "logprobs": 1}
        return {key: value for key, value in body.items() if value is not None}

    def leave_out_refused(self, sent: dict[str, Any], error: str) -> bool:
        """Whether the error is about fields of ours, which later bodies then go without."""
        words = refusals.own_words(error)
        named = {field for field in NO_PENALTY if field in error}
        if "temperature" in words.lower() and _UNSUPPORTED.search(words):
            named.add("temperature")
        if "messages" in sent and "max_completion_tokens" in words and _UNSUPPORTED.search(words):
            named.add("max_tokens")
        named &= sent.keys() - self.options.keys()
        self.refused.update(named)
        return bool(named)


class TransientError(Exception):
    """A failure that may not happen again."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Served:
    def __init__(self, model: Model, budget: RequestBudget) -> None:
        import openai  # here, since a job imports this file even if it needs no server

        assert model.server
        self.model, self.budget, self.fields = model, budget, RequestFields(model)
        self.server = server = model.server
        self.key = os.environ.get(server.key_variable, "").strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise JobError(f"the key in {server.key_variable} has characters that no key has")
        # Retries are ours, so that each one counts against the budget.
        self.client = openai.OpenAI(
            base_url=server.url, api_key=self.key or "none", timeout=server.timeout, max_retries=0
        )
        self.stopping = threading.Event()

    def serve(self, requests: Sequence[Request], keep: Keep) -> None:
        def ask(request: Request) -> None:
            try:
                if (reply := self._with_retries(request)) is not None:
                    keep(request, reply | {"context": self.model.context})
            except BaseException:
                self.stopping.set()
                raise

        # After a failure nothing new is sent, but the replies on their way are waited for.
        with ThreadPoolExecutor(self.server.concurrency) as pool:
            try:
                for done in as_completed([pool.submit(ask, request) for request in requests]):
                    done.result()
            except BaseException:
                self.stopping.set()
                raise

    def _with_retries(self, request: Request) -> Reply | None:
        doubling = tenacity.wait_exponential(self.server.backoff)
        doubling += tenacity.wait_random(0, self.server.backoff)  # type: ignore[assignment]

        def wait(state: Any) -> float:
            asked = state.outcome.exception().retry_after
            return min(max(doubling(state), asked), MAX_WAIT_SECONDS)

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=tenacity.stop_after_attempt(self.server.retries + 1),
            wait=wait,
            sleep=tenacity.sleep_using_event(self.stopping),
            reraise=True,
        )
        try:
            return retrying(self._attempt, request)
        except TransientError as error:
            raise JobError(
                f"{self.server.url} failed {self.server.retries + 1} times on one request, last "
                f"with: {error}. The replies so far are kept: run again to go on"
            ) from None

    def _attempt(self, request: Request) -> Reply | None:
        import openai

        if self.stopping.is_set():
            return None
        self.budget.spend()
        sent = self.fields.body(request)
        path = "/chat/completions" if isinstance(request, Chat) else "/completions"
        try:
            # Untyped, since servers differ in which of OpenAI's fields they fill.
            reply = self._read(request, self.client.post(path, body=sent, cast_to=object))
        except openai.APIStatusError as error:
            status, body = error.status_code, self._hidden(error.response.text)
            cause, meaning = refusals.own_words(body)[:300], refusals.meaning(status, body)
            if meaning in ("too_long", "filtered"):
                return {} if meaning == "too_long" else FILTERED
            if meaning == "cut_off" and not isinstance(request, Scoring):
                return CUT_OFF
            if meaning == "transient":
                wait = refusals.retry_after(error.response.headers)
                raise TransientError(f"status {status}, {cause}", wait) from None
            if status in (400, 422) and self.fields.leave_out_refused(sent, body):
                return self._attempt(request)
            hint = f"; is the key in {self.server.key_variable}?" if status in (401, 403) else ""
            if status == 404:
                hint = "; check the url and the name, and chat: true if it serves only chats"
            raise JobError(
                f"{self.server.url} refused with status {status}: {cause}{hint}"
            ) from None
        except openai.APIConnectionError as error:
            raise TransientError(error.message.rstrip(".").lower()) from None
        except (ValueError, TypeError, LookupError, AttributeError):
            raise TransientError("a response that is empty, or is no completion") from None
        is_sampled = "text" in reply and sent.get("temperature") != 0
        return reply | {"sampled": True} if is_sampled else reply

    def _read(self, request: Request, response: Any) -> Reply:
        choice, usage = response["choices"][0], response.get("usage") or {}
        ending = refusals.ending(reason := choice.get("finish_reason"))
        if ending == "filtered":
            return FILTERED
        if error := choice.get("error") or response.get("error"):
            raise TransientError(refusals.own_words(self._hidden(json.dumps(error)))[:300])
        if ending == "failed":
            raise TransientError(f"the finish reason {self._hidden(reason)[:100]!r}")
        # A prompt has no more tokens than bytes, should the server not count them.
        length = int(usage.get("prompt_tokens") or len(whole_text(request).encode()))
        if isinstance(request, Chat):
            text, has_ended = choice["message"].get("content") or "", False
            if isinstance(text, list):  # of chunks, some of which may be reasoning
                text = "".join(chunk["text"] for chunk in text if chunk["type"] == "text")
        else:
            self._check_no_template(request, response, length)
            if isinstance(request, Scoring):
                return self._read_scores(request, choice) | {"length": length + 1}
            text, has_ended = first_line(choice["text"] or "")
        return {
            "text": self._hidden(text),
            "finished": has_ended or ending == "finished",
            "length": length + request.max_tokens,
        }

    def _check_no_template(self, request: Request, response: Any, prompt_tokens: int) -> None:
        """Ollama applies the model's chat template to completions too, whatever it is told."""
        is_ollama = response.get("system_fingerprint") == "fp_ollama"
        if is_ollama or prompt_tokens > most_tokens(whole_text(request)):
            raise JobError(
                f"{self.server.url} puts a completion's prompt into a chat template, as Ollama "
                "does, so the model would not continue the examples. Set chat: true and logprobs: "
                "false, or serve the model with llama.cpp or vLLM"
            )

    def _read_scores(self, request: Scoring, choice: Any) -> Reply:
        echoed = choice.get("logprobs") or {}
        tokens, values = echoed.get("tokens") or [], echoed.get("token_logprobs") or []
        if len(tokens) < 3 or len(tokens) != len(values) or values[-2] is None:
            raise JobError(
                f"{self.server.url} does not return a prompt's log-probabilities; set the "
                "server's logprobs to false"
            )
        # The end that holds the continuation, without the one token that was generated.
        end = slice(-len(request.continuation.encode()) - 2, -1)
        return {"tokens": [self._hidden(t) for t in tokens[end]], "log_probabilities": values[end]}

    def _hidden(self, text: str) -> str:
        """Servers quote the key in their errors. A short one is a placeholder, such as 1."""
        return text.replace(self.key, "[key]") if len(self.key) >= 6 else text
