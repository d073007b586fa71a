"""Decodes text files as editors and spreadsheets save them: in Unicode, or in Windows-1252.

No other encoding is guessed at, since a few accented letters fit a dozen of them.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from dualicl.core.errors import StudyError

#: Stands for bytes that could not be decoded.
LOST = "\ufffd"
#: In Windows-1252 an accented letter before closing punctuation, as in "ß“", is UTF-8 by chance.
#: A capital beside a small letter is not such a case: "ErdÅ‘s" is UTF-8's "Erdős".
_CLOSING = rb"[\x85\x91-\x97\x99\xa0\xab\xae\xbb]++"
_WORD_END = re.compile(rb"[\xdf-\xff]%b|(?<![a-z])[\xc4-\xde]%b(?![a-z])" % (_CLOSING, _CLOSING))
#: Bytes that Windows-1252 lacks, or more accented letters in a row than a western word has.
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{5}")


def decode(raw: bytes, name: str, is_intact: Callable[[str], bool] | None = None) -> str:
    """The text, without a byte-order mark or DOS's end-of-file mark, and with \\n line ends.

    Bytes may be `LOST` only if `is_intact` finds none in what is used, as with those of a comment.
    """
    encoding = json.detect_encoding(raw)  # UTF-8, -16 or -32, by the first bytes
    try:
        return _tidy(raw.decode(encoding))
    except UnicodeDecodeError as error:
        if encoding == "utf-8" and _is_windows_1252(raw):
            return _tidy(raw.decode("cp1252"))
        with suppress(ValueError):
            if is_intact and is_intact(text := _tidy(raw.decode(encoding, errors="replace"))):
                return text
        line = error.object[: error.start].decode(error.encoding).count("\n") + 1
        raise StudyError(
            f"{name}, line {line}: the byte {error.object[error.start]:#04x} is not valid "
            f"{error.encoding.upper()}, so the file is damaged, in another encoding or not text; "
            "retype that character, or save the file as UTF-8"
        ) from None


def _is_windows_1252(raw: bytes) -> bool:
    """Unless a part of it is UTF-8, whose "café" would become "cafÃ©"."""
    some_utf8 = not _WORD_END.sub(b" ", raw).decode(errors="ignore").isascii()
    return not some_utf8 and not _NOT_WESTERN.search(raw)


def _tidy(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")
