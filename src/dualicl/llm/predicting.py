"""A language model as a predictor of numbers or symbols: from a block of prompts to predictions."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from typing import Any

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.errors import JobError
from dualicl.core.prediction import LEFT_OUT, Categorical, PointPrediction, Prediction
from dualicl.core.records import Floats
from dualicl.core.setup import Setup
from dualicl.llm import parsing, prompting
from dualicl.llm.answering import UNALIGNED, check_not_cut
from dualicl.llm.cached_client import CachedClient, turn_to_ask
from dualicl.llm.model import Model
from dualicl.llm.requests import Chat, Completion, Reply, Request, Scoring, whole_text
from dualicl.llm.template import Template

#: Requests asked at a time. A sequence's stay together, so that they share its pass.
WINDOW = 2048
IN_CHAT = "\n\nReply with the number that comes next, and nothing else."
SHOWN_CHARACTERS = 300


class PromptedModel:
    """Classes get the distribution of the next words. A real label is read from a greedy reply."""

    def __init__(
        self, model: Model, template: Template, max_tokens: int | None, setup: Setup
    ) -> None:
        self.model, self.template, self.max_tokens, self.setup = model, template, max_tokens, setup
        # A server's client is made anew at each turn, to see what other jobs have asked.
        self._own = None if model.server else CachedClient(model, setup)
        self.device_name = "cpu"
        self._about: dict[str, Any] = {}
        self._written = self._unparsable = self._cut_off = 0

    @property
    def facts(self) -> dict[str, Any]:
        text = f"{self._unparsable:,} of {self._written:,} replies were unparsable"
        if self._cut_off:
            text += f". {self._cut_off:,} ran out of tokens: raise the predictor's max_tokens"
        return self._about | ({LEFT_OUT: text} if self._unparsable else {})

    def __call__(self, prompts: Sequences) -> Iterator[Prediction]:
        with nullcontext(self._own) if self._own else turn_to_ask(self.model, self.setup) as client:
            found = np.array(list(self._sequences(client, prompts)))  # (prompts, k, values)
            self._about |= client.facts
            self.device_name = client.device_name
        return map(_distribution if self.template.labels else _points, found.transpose(1, 2, 0))

    def _sequences(self, client: CachedClient, prompts: Sequences) -> Iterator[list[list[float]]]:
        size = max(1, WINDOW // (len(prompts.ks) * max(len(self.template.labels), 1)))
        sequences = zip(prompts.x, prompts.y, strict=True)
        while window := list(islice(sequences, size)):
            texts = [list(self.template.prompts(x, y, prompts.ks)) for x, y in window]
            self._about.setdefault("first prompt", repr(texts[0][-1][:SHOWN_CHARACTERS]))
            asked = [[self._requests(text) for text in each] for each in texts]
            replies = iter(client.ask([r for each in asked for at_k in each for r in at_k]))
            for each in asked:
                yield list(self._sequence(prompts.ks, each, replies))

    def _requests(self, text: str) -> Sequence[Request]:
        if self.template.labels:
            return [prompting.scoring(text, words) for words in self.template.continuations]
        if self.model.chat:
            return [Chat("", text.rstrip(" ") + IN_CHAT, self.max_tokens or prompting.CHAT_TOKENS)]
        room = self.max_tokens or prompting.NUMBER_TOKENS + self.template.decimals
        return [Completion(text.rstrip(" "), room)]

    def _sequence(
        self, ks: Sequence[int], asked: Sequence[Sequence[Request]], given: Iterator[Reply | None]
    ) -> Iterator[list[float]]:
        last = (0, 0)
        for k, requests in zip(ks, asked, strict=True):
            replies = [reply for reply in islice(given, len(requests)) if reply]
            if len(replies) < len(requests):
                raise JobError(
                    f"a prompt at k = {k} is past the context of {self.model.name}; lower k"
                )
            if self.model.server and replies[0]["length"]:
                size = (len(whole_text(requests[0])), replies[0]["length"])
                check_not_cut(last, size, k)
                last = size
            yield self._logs(requests, replies) if self.template.labels else [self._real(*replies)]

    def _logs(self, requests: Sequence[Request], replies: Sequence[Reply]) -> list[float]:
        logs, starts = [], set()
        for request, reply in zip(requests, replies, strict=True):
            assert isinstance(request, Scoring)
            if reply.get("filtered"):
                raise JobError("the server's content filter stopped a prompt; reword the template")
            if not (values := parsing.log_probabilities(reply, request.continuation)):
                raise JobError(UNALIGNED)
            logs.append(sum(values))
            starts.add(reply["length"] - len(values))
        if len(starts) > 1 and not self.model.server:
            raise JobError(
                f"{self.model.name} joins a label and the text before it into one token, so the "
                "labels' probabilities cannot be compared. Put a space before {y} in the template"
            )
        return logs

    def _real(self, reply: Reply) -> float:
        value = None
        if not reply.get("filtered"):
            value = parsing.real(reply, None if self.model.chat else self.template.after_label)
        self._written += 1
        self._unparsable += value is None
        self._cut_off += value is None and not reply.get("finished", True)
        return np.nan if value is None else value


def _distribution(logs: Floats) -> Prediction:
    total = np.logaddexp.reduce(logs, axis=0)
    return Categorical(logs - total, unparsable=-np.expm1(total.clip(max=0)))


def _points(values: Floats) -> Prediction:
    return PointPrediction(values[0], unparsable=np.isnan(values[0]))
