"""What a server's error means. Servers agree on neither its status nor the shape of its body."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

Meaning = Literal["too_long", "filtered", "passing", "lasting"]

_PASSING_STATUSES = (408, 409, 429)
_TOO_LONG = re.compile(
    r"(?i)context.(length|size|window)|max\w*.model.len|(prompt|input).{0,40}too (long|large)"
    r"|too many (input )?tokens|max_new_tokens`? must be <="
)
#: llama.cpp once sent this with status 500. Its other 500, "Context size has been exceeded",
#: goes to every request when their shared cache is full, and says nothing of any one prompt.
_OWN_OVERFLOW = re.compile(r"(?i)exceed_context_size_error|exceeds the available context")
_FILTERED = re.compile(r"(?i)content.?(filter|policy|management policy)|ResponsibleAIPolicy")


def meaning(status: int, body: str) -> Meaning:
    is_bad_request = status in (400, 422)
    if is_bad_request and _FILTERED.search(body):
        return "filtered"
    if status == 413 or (is_bad_request and _TOO_LONG.search(body)):
        return "too_long"
    if status == 500 and _OWN_OVERFLOW.search(body):
        return "too_long"
    return "passing" if status in _PASSING_STATUSES or status >= 500 else "lasting"


def own_words(body: str) -> str:
    """The message within an error's body, or else the whole body."""
    said = body
    with suppress(ValueError):
        found = json.loads(body)
        for key in ("error", "detail", "message"):
            found = found.get(key) or found if isinstance(found, dict) else found
        said = found if isinstance(found, str) else body
    return " ".join(said.split()) or "no message"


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
