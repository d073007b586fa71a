"""Answers queries with a language model: from demonstrations to requests, and back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal

from dualicl.core.episodes import Answer, Case, Item
from dualicl.core.errors import JobError
from dualicl.llm import parsing, prompting
from dualicl.llm.cached_client import CachedClient
from dualicl.llm.requests import Reply, Request, Scoring, whole_text

Method = Literal["direct", "channel", "generate"]
#: Queries asked at a time: many for a server's concurrency, few enough to hold their prompts.
WINDOW = 256


def answers(client: CachedClient, cases: Iterable[Case], method: Method) -> Iterator[Answer]:
    """One for each query of each case, in order."""
    chat, last = client.model.chat, dict[object, tuple[int, int]]()
    asked = ((case, *entry) for case in cases for entry in _requests(case, method, chat))
    while window := list(islice(asked, WINDOW)):
        replies = iter(client.ask([request for *_, requests in window for request in requests]))
        for case, query, requests in window:
            found = list(islice(replies, len(requests)))
            if client.model.server and found[0]:
                size = (len(whole_text(requests[0])), found[0]["length"])
                prompt = (case.episode.task, case.episode.seed, query)
                _check_not_cut(last.get(prompt, (0, 0)), size, case.k)
                last[prompt] = size
            yield _answer(query, requests, found)


def _check_not_cut(before: tuple[int, int], now: tuple[int, int], k: int) -> None:
    """Each is a prompt's characters and tokens. Some servers cut to well below their limit."""
    if now[0] > before[0] and now[1] <= before[1]:
        raise JobError(
            f"the server cut a prompt: it counted no more tokens at k = {k} than at a smaller k. "
            "Lower k; or raise the server's limit, and change the model's revision to ask again"
        )


def _requests(case: Case, method: Method, chat: bool) -> Iterator[tuple[Item, Sequence[Request]]]:
    layout = case.episode.layout
    before = prompting.preamble(case.shown, layout, channel=method == "channel")
    for query in case.episode.queries:
        if method == "generate":
            yield query, [prompting.written(before, query, layout, chat)]
        else:
            word = prompting.channel if method == "channel" else prompting.direct
            yield query, word(before, query, layout)


def _answer(query: Item, requests: Sequence[Request], found: Sequence[Reply | None]) -> Answer:
    replies = [reply for reply in found if reply]
    if len(replies) < len(requests):
        return Answer(None, too_long=True)
    if not isinstance(requests[0], Scoring):
        (reply,) = replies
        output = parsing.option(reply, query.options) if query.options else parsing.number(reply)
        return Answer(output, reply["text"])
    scores = [
        score
        for request, reply in zip(requests, replies, strict=True)
        if isinstance(request, Scoring)
        and (score := parsing.mean_log_probability(reply, request.continuation)) is not None
    ]
    return Answer(
        query.options[scores.index(max(scores))] if len(scores) == len(requests) else None
    )
