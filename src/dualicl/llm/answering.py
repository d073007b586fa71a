"""Answers queries with a language model: from demonstrations to requests, and back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import Literal, NamedTuple

from dualicl.core.episodes import Answer, Case, Item
from dualicl.core.errors import JobError
from dualicl.llm import parsing, prompting
from dualicl.llm.cached_client import CachedClient
from dualicl.llm.requests import Completion, Reply, Request, Scoring, whole_text

Method = Literal["direct", "channel", "generate"]
LabelScore = Literal["auto", "per_token", "whole"]
#: Queries asked at a time: many for a server's concurrency, few enough to hold their prompts.
WINDOW = 256


class Asking(NamedTuple):
    method: Method
    label_score: LabelScore = "auto"
    max_tokens: int | None = None

    def scores_whole_labels(self, query: Item) -> bool:
        if self.method != "direct" or self.label_score == "per_token":
            return False
        return self.label_score == "whole" or prompting.one_begins_another(query.options)


def answers(client: CachedClient, cases: Iterable[Case], asking: Asking) -> Iterator[Answer]:
    """One for each query of each case, in order."""
    chat, last = client.model.chat, dict[object, tuple[int, int]]()
    asked = ((case, *entry) for case in cases for entry in _requests(case, asking, chat))
    is_first = True
    while window := list(islice(asked, WINDOW)):
        replies = iter(client.ask([request for *_, requests in window for request in requests]))
        given = []
        for case, query, requests in window:
            found = list(islice(replies, len(requests)))
            if client.model.server and found[0] and not found[0].get("filtered"):
                size = (len(whole_text(requests[0])), found[0]["length"])
                prompt = (case.episode.task, case.episode.seed, query)
                _check_not_cut(last.get(prompt, (0, 0)), size, case.k)
                last[prompt] = size
            given.append(_answer(query, requests, found, asking.scores_whole_labels(query)))
        if is_first and asking.method != "generate":
            _check_aligned(given)
        is_first = False
        yield from given


def _check_aligned(given: Sequence[Answer]) -> None:
    scored = [answer for answer in given if not (answer.too_long or answer.filtered)]
    if scored and all(answer.output is None for answer in scored):
        raise JobError(
            "the tokens that the server echoed do not spell the text that was sent, so nothing can "
            "be scored. Set its logprobs to false; or mend it, and change the model's revision"
        )


def _check_not_cut(before: tuple[int, int], now: tuple[int, int], k: int) -> None:
    """Each is a prompt's characters and tokens. Some servers cut to well below their limit."""
    if now[0] > before[0] and now[1] <= before[1]:
        raise JobError(
            f"the server cut a prompt: it counted no more tokens at k = {k} than at a smaller k. "
            "Lower k; or raise the server's limit, and change the model's revision to ask again"
        )


def _requests(case: Case, asking: Asking, chat: bool) -> Iterator[tuple[Item, Sequence[Request]]]:
    layout, method = case.episode.layout, asking.method
    before = prompting.preamble(case.shown, layout, channel=method == "channel")
    for query in case.episode.queries:
        if method == "generate":
            yield query, [prompting.written(before, query, layout, chat, asking.max_tokens)]
        elif method == "channel":
            yield query, prompting.channel(before, query, layout)
        else:
            yield query, prompting.direct(before, query, layout, asking.scores_whole_labels(query))


def _answer(
    query: Item, requests: Sequence[Request], found: Sequence[Reply | None], whole: bool
) -> Answer:
    replies = [reply for reply in found if reply]
    if len(replies) < len(requests):
        return Answer(None, too_long=True)
    if any(reply.get("filtered") for reply in replies):
        return Answer(None, filtered=True)
    if not isinstance(requests[0], Scoring):
        (reply,) = replies
        if query.options:
            output = parsing.option(reply, query.options)
        else:
            output = parsing.number(reply, isinstance(requests[0], Completion))
        return Answer(output, reply["text"], cut_off=output is None and not reply["finished"])
    scores = [
        sum(values) if whole else fmean(values)
        for request, reply in zip(requests, replies, strict=True)
        if isinstance(request, Scoring)
        and (values := parsing.log_probabilities(reply, request.continuation))
    ]
    return Answer(
        query.options[scores.index(max(scores))] if len(scores) == len(requests) else None
    )
