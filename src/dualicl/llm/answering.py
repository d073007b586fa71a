"""Answers queries with a language model: from demonstrations to requests, and back."""

import math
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
UNALIGNED = (
    "the tokens that the server echoed do not spell the text that was sent, so nothing can be "
    "scored. Set its logprobs to false; or fix it, and change the model's revision"
)


class Asking(NamedTuple):
    method: Method
    label_score: LabelScore = "auto"
    max_tokens: int | None = None
    #: Whether the model can give the probability of writing each of a case's `probed` answers.
    probes: bool = False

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
            if client.model.server and found[0] and found[0]["length"]:
                size = (len(whole_text(requests[0])), found[0]["length"])
                prompt = (case.episode.task, case.episode.seed, query)
                check_not_cut(last.get(prompt, (0, 0)), size, case.k)
                last[prompt] = size
            whole, end = asking.scores_whole_labels(query), case.episode.layout.between
            given.append(_answer(query, requests, found, whole, end))
        if is_first and asking.method != "generate":
            _check_aligned(given)
        is_first = False
        yield from given


def _check_aligned(given: Sequence[Answer]) -> None:
    scored = [answer for answer in given if not (answer.too_long or answer.filtered)]
    if scored and all(answer.output is None for answer in scored):
        raise JobError(UNALIGNED)


def check_not_cut(before: tuple[int, int], now: tuple[int, int], k: int) -> None:
    """Each is a prompt's characters and tokens. Some servers cut to well below their limit."""
    if now[0] > before[0] and now[1] <= before[1]:
        raise JobError(
            f"the server cut a prompt: it counted no more tokens at k = {k} than at a smaller k. "
            "Lower k; or raise the server's limit, and change the model's revision to ask again"
        )


def _requests(case: Case, asking: Asking, chat: bool) -> Iterator[tuple[Item, Sequence[Request]]]:
    layout, method = case.episode.layout, asking.method
    before = prompting.preamble(case.shown, layout, channel=method == "channel")
    for number, query in enumerate(case.episode.queries):
        if method == "generate":
            probed = query._replace(options=case.probed[number] if case.probed else ())
            scorings = prompting.direct(before, probed, layout, ended=True) if asking.probes else []
            written = prompting.written(before, query, layout, chat, asking.max_tokens)
            yield query, [written, *scorings]
        elif method == "channel":
            yield query, prompting.channel(before, query, layout)
        else:
            yield query, prompting.direct(before, query, layout, asking.scores_whole_labels(query))


def _answer(
    query: Item, requests: Sequence[Request], found: Sequence[Reply | None], whole: bool, end: str
) -> Answer:
    replies = [reply for reply in found if reply]
    if len(replies) < len(requests):
        return Answer(None, too_long=True)
    if any(reply.get("filtered") for reply in replies):
        return Answer(None, filtered=True)
    scored = [
        (request.continuation, values)
        for request, reply in zip(requests, replies, strict=True)
        if isinstance(request, Scoring)
        and (values := parsing.log_probabilities(reply, request.continuation))
    ]
    if not isinstance(requests[0], Scoring):
        chances = {text.removesuffix(end).lstrip(" "): math.exp(sum(v)) for text, v in scored}
        return _written(query, requests[0], replies[0])._replace(probabilities=chances)
    if len(scored) < len(requests):
        return Answer(None)
    logs = [sum(values) for _, values in scored]
    scores = logs if whole else [fmean(values) for _, values in scored]
    odds = [math.exp(log - max(logs)) for log in logs]
    shares = {option: own / sum(odds) for option, own in zip(query.options, odds, strict=True)}
    return Answer(query.options[scores.index(max(scores))], probabilities=shares)


def _written(query: Item, request: Request, reply: Reply) -> Answer:
    if query.options:
        output = parsing.option(reply, query.options)
    else:
        output = parsing.number(reply, isinstance(request, Completion))
    return Answer(output, reply["text"], cut_off=output is None and not reply["finished"])
