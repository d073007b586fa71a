"""Reads answers out of kept replies. None means unparsable; a change here asks nothing again."""

import re
from collections.abc import Sequence

from dualicl.llm.requests import Reply

_DECORATION = " \t\n*_`\"'$.,:;!()[]{}\\"
_INTEGER = r"(-?\d{1,3}(?:,\d{3})+|-?\d{1,30})(?:\.0+)?"
_PLAIN_REAL = r"[-+]?(?:\d{1,30}+(?:\.\d++)?+|\.\d++)(?:[eE][-+]?\d{1,2}+)?+"
_REAL = rf"(-?[1-9]\d{{0,2}}(?:,\d{{3}})+(?:\.\d+)?|{_PLAIN_REAL})"
#: After a number: it is not the start of a sum or of a decimal.
_COMPLETE = r"(?![.,]?\d|, \d{3}\b|[ ]*(?:[-+×/=]|\*[ ]*\d|\(\?\)))"
_DECLARED = r"(?i)(?:\\boxed\{|\banswer(?: is| would be|:)+)"
_RESULT = r"(?i)(?:=|\d is|\b(?:result|output|sum|number)(?: is| would be|:)+)"
#: Between groups of three digits: any space, ' or _, or LaTeX's commas and spaces.
_LATEX_MARK = r"\\[,;:! ]|~|\\thinspace|(?:\\text)?\{\\?,\}"
_GROUP_MARK = rf"(?:[^\S\n]|['’_，]|,?(?: ?(?:{_LATEX_MARK})){{1,2}} ?)"
#: Not where the last group begins something else, such as a percentage or the next sum.
_GROUPED = re.compile(rf"(?<![\d.,])[1-9]\d{{0,2}}(?:{_GROUP_MARK}\d{{3}})+(?![\d%+×]|\(\?\))")
_UNFINISHED_NUMBER = re.compile(rf"\d[\d,]*(?:\.\d+)?(?:{_GROUP_MARK}\d{{1,2}}|[{{\\][,}}!]*)?\Z")
_NAME = r"[\w|:]{0,12}(?:think|thought|reason|scratchpad)[\w|]{0,12}"
_OPENS = re.compile(rf"(?i:[<◁]{_NAME}[>▷])|\[THINK\]|<\|channel\|?>(?:analysis|thought)")
_CLOSES = re.compile(
    rf"(?i:[<◁](?:/|\|end_){_NAME}[>▷])|\[/THINK\]|<channel\|>|<\|channel\|>final<\|message\|>"
)
_ANSWER_TAGS = re.compile(
    r"(?i)</?answer>|<\|(?:start|end)_response\|>|<\|(?:begin|end)_of_solution\|>"
)


def number(reply: Reply, is_completion: bool = False) -> str | None:
    """An integer alone on the first line; the last one declared the answer; or the one result."""
    values = {int(value) for value in _stated(reply, _INTEGER, is_completion)}
    return str(values.pop()) if len(values) == 1 else None


def real(reply: Reply, after_label: str | None) -> float | None:
    """As `number`. A completion may also go on with `after_label`, as the examples do."""
    text = reply["text"].replace("−", "-")
    if not reply["finished"]:  # a point at its very end may be a decimal point
        text = re.sub(r"(?<=\d)(?:\.|[eE][-+]?)\Z", "", text)
    if after_label is not None and after_label.strip(" ")[:1] != "\n":
        end = re.escape(after_label.strip(" ")[:1]) or " "
        if first := re.match(rf"\s*({_PLAIN_REAL}) *{end}", text):
            return float(first[1])
    stated = _stated(reply | {"text": text}, _REAL, after_label is not None)
    values = set(map(float, stated))
    return values.pop() if len(values) == 1 else None


def _stated(reply: Reply, numeral: str, is_completion: bool) -> list[str]:
    text = without_reasoning(reply["text"]).replace("−", "-")
    text = _GROUPED.sub(lambda grouped: re.sub(r"\D", "", grouped[0]), text)
    # A reply that ran out of tokens may end in part of a number.
    text = text if reply["finished"] else _UNFINISHED_NUMBER.sub("", text)
    lines, value = text.split("\n"), rf"[\s*`$]*{numeral}{_COMPLETE}"
    if alone := re.fullmatch(rf"[\s*`\"'$]*{numeral}[\s*`\"'$.!]*", lines[0]):
        found = [alone[1]]
    elif not (found := re.findall(_DECLARED + value, text)[-1:]) and reply["finished"]:
        if is_completion and reply["text"].lstrip(" ").startswith("\n"):
            return []  # it left the query blank, and made up the next example
        # Lines that end in different results may be examples repeated, or a check.
        found = [last for line in lines for last in re.findall(_RESULT + value, line)[-1:]]
    return [each.replace(",", "") for each in found]


def option(reply: Reply, options: Sequence[str]) -> str | None:
    """The option that the first line is, or ends in after a colon."""
    line, _, rest = without_reasoning(reply["text"]).partition("\n")
    may_go_on = not (rest or reply.get("finished", True))
    for said in (line.strip(), line.rpartition(":")[2].strip()):
        if may_go_on and sum(_bare(o).startswith(_bare(said)) for o in options) > 1:
            continue
        if said in options:
            return said
        matches = [o for o in options if _bare(o) and _bare(o) == _bare(said)]
        if len(matches) == 1:
            return matches[0]
    return None


def _bare(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", text.strip(_DECORATION)).casefold()


def log_probabilities(reply: Reply, continuation: str) -> list[float] | None:
    """Of the continuation's tokens. None if a server's tokens do not spell it."""
    values = reply["log_probabilities"]
    if "tokens" in reply:
        count = _tokens_covering(reply["tokens"], continuation)
        values = values[-count:] if count else []
    return values if values and None not in values else None


def _tokens_covering(tokens: Sequence[str], ending: str) -> int:
    """How many of the last `tokens` spell `ending`; 0 if they spell something else."""
    # Servers differ in how they show a token that is part of a character, so ASCII decides.
    tokens = [token.translate({0x2581: " ", 0x120: " ", 0x10A: "\n"}) for token in tokens]
    tokens = [token.replace("<0x0A>", "\n") for token in tokens]
    if count := _spelling(tokens, ending):
        return count
    # A server that decodes each token alone loses the space with which a word's first one begins.
    count = _spelling([token.replace(" ", "") for token in tokens], ending.replace(" ", ""))
    has_lone_space = ending[0] == " " and 0 < count < len(tokens) and not tokens[-count - 1]
    return count + has_lone_space


def _spelling(tokens: Sequence[str], ending: str) -> int:
    wanted, spelt = ending.encode("ascii", "ignore"), b""
    for count in range(1, len(tokens) + 1):
        spelt = tokens[-count].encode("ascii", "ignore") + spelt
        if "".join(tokens[-count:]).endswith(ending):
            return count
        if ending.lstrip(" ")[:1].isascii() and len(spelt) >= len(wanted):
            return count * spelt.endswith(wanted)
    return 0


def without_reasoning(text: str) -> str:
    """What follows the last block or, if nothing does, what precedes the first.

    A block may lack its start, which a chat template can supply, or its end, if it was cut off.
    """
    first, *later = _CLOSES.split(text)
    before, *opened = _OPENS.split(first)
    after = _OPENS.split(later[-1])[0].strip() if later else ""
    return _ANSWER_TAGS.sub("", after or (before if opened or not later else "")).strip()


def first_line(text: str) -> tuple[str, bool]:
    """Up to the end of the first line that is neither blank nor reasoning; and whether it ended."""
    start = len(text) - len(text.lstrip())
    if _OPENS.match(text, start):
        if not (closed := _CLOSES.search(text)):
            return text, False
        start = len(text) - len(text[closed.end() :].lstrip())
    end = text.find("\n", start)
    return (text[:end], True) if end >= 0 else (text, False)
