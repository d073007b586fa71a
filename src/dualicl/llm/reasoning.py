"""Tells a reply's answer from the blocks of reasoning that models mark in ways of their own."""

import re

_NAME = r"[\w|:]{0,12}(?:think|thought|reason|scratchpad)[\w|]{0,12}"
_OPENS = re.compile(rf"(?i:[<◁]{_NAME}[>▷])|\[THINK\]|<\|channel\|?>(?:analysis|thought)")
_CLOSES = re.compile(
    rf"(?i:[<◁](?:/|\|end_){_NAME}[>▷])|\[/THINK\]|<channel\|>|<\|channel\|>final<\|message\|>"
)
_ANSWER_TAGS = re.compile(
    r"(?i)</?answer>|<\|(?:start|end)_response\|>|<\|(?:begin|end)_of_solution\|>"
)


def without_reasoning(text: str) -> str:
    """What follows the last block or, if nothing does, what precedes the first.

    A block may lack its start, which a chat template can supply, or its end, if it was cut off.
    """
    first, *later = _CLOSES.split(text)
    before, *opened = _OPENS.split(first)
    after = _OPENS.split(later[-1])[0].strip() if later else ""
    return _ANSWER_TAGS.sub("", after or before * bool(opened or not later)).strip()


def first_line(text: str) -> tuple[str, bool]:
    """Up to the end of the first line that is neither blank nor reasoning; and whether it ended."""
    start = len(text) - len(text.lstrip())
    if _OPENS.match(text, start):
        if not (closed := _CLOSES.search(text)):
            return text, False
        start = len(text) - len(text[closed.end() :].lstrip())
    end = text.find("\n", start)
    return (text[:end], True) if end >= 0 else (text, False)
