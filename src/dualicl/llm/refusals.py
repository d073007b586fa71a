"""What a server's error or finish reason means. Servers agree on the form of neither."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

Meaning = Literal["too_long", "cut_off", "filtered", "transient", "permanent"]
Ending = Literal["finished", "cut_off", "filtered", "failed"]

_TRANSIENT_STATUSES = (408, 409, 429)
_TOO_LONG = re.compile(
    r"(?i)context.?(length|size|window)|max\w*.model.len|(prompt|input).{0,40}too (long|large)"
    r"|too many (input )?tokens|tokens \+ `?max_new_tokens"
)
#: OpenAI's models may answer so when their reasoning has used up the reply's tokens.
_CUT_OFF = re.compile(r"(?i)(output limit|max_\w*tokens) was reached")
#: llama.cpp sends this to every request when their shared cache is full, so it says nothing of any
#: one prompt.
_CACHE_IS_FULL = re.compile(r"(?i)context size has been exceeded")
_FILTER_CODES = re.compile(r"(?i)content_(filter|policy)|ResponsibleAIPolicy|data_inspection")
_FILTER_WORDS = re.compile(
    r"(?i)content (filter|policy|management|exists risk)|was (filtered|flagged)"
    r"|inappropriate content"
)
_ENDINGS: dict[Ending, re.Pattern[str]] = {
    "finished": re.compile(
        r"(stop|eos|eot|end)(_(sequence|token|turn|of_\w+))?|stopped|completed?|finish(ed)?|normal"
        r"|tool_calls|function_call"
    ),
    "cut_off": re.compile(r"(model_|max_)?length|max_\w*tokens|token_limit"),
    "filtered": re.compile(
        r"content_filter\b.*|content_filtered|safety|sensitive|refusal|recitation"
        r"|prohibited_content|guardrail_intervened"
    ),
}


def meaning(status: int, body: str) -> Meaning:
    """It goes by the message and the codes, since the rest of a body may quote the prompt."""
    words, codes = own_words(body), " ".join(_texts(body, ("code", "type")))
    if _CACHE_IS_FULL.search(words):
        return "transient"
    if status == 400 and _CUT_OFF.search(words):
        return "cut_off"
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(f"{words} {codes}")):
        return "too_long"
    if status in (400, 422) and (_FILTER_CODES.search(codes) or _FILTER_WORDS.search(words)):
        return "filtered"
    return "transient" if status in _TRANSIENT_STATUSES or status >= 500 else "permanent"


def ending(finish_reason: str | None) -> Ending:
    """A reason that is not known counts as a failure, since a reply is kept for good."""
    reason = (finish_reason or "stop").lower()
    return next((name for name, known in _ENDINGS.items() if known.fullmatch(reason)), "failed")


def own_words(body: str) -> str:
    """The messages within an error's body, or else the whole body."""
    said = "; ".join(_texts(body, ("error", "detail", "message", "msg"))) or body.strip('"')
    return " ".join(said.split()) or "no message"


def _texts(body: str, keys: tuple[str, ...]) -> list[str]:
    """Those that a JSON body has under these keys, at any depth."""
    found: list[str] = []

    def note(part: dict[str, object]) -> dict[str, object]:
        found.extend(text for key in keys if isinstance(text := part.get(key), str))
        return part

    with suppress(ValueError):
        json.loads(body, object_hook=note)
    return found


def retry_after(headers: Mapping[str, str]) -> float:
    """In seconds. The header holds either those or a date."""
    asked = headers.get("retry-after", "0")
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError):
        date = parsedate_to_datetime(asked)
        return max(
            0.0, (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
        )
    return 0.0
