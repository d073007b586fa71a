"""Decodes text files as editors and spreadsheets save them: in Unicode, or in Windows-1252.

No other encoding is guessed at, since a few accented letters fit a dozen of them.
"""

import json
import re

from dualicl.core.errors import StudyError

#: In Windows-1252 an accented letter before closing punctuation, as in "ß“", is UTF-8 by chance.
_WORD_END = re.compile(rb"[\xc4-\xff][\x85\x91-\x97\x99\xa0\xab\xae\xbb]+")
#: No western word has so many accented letters in a row, but those of other alphabets do.
_OTHER_ALPHABET = re.compile(rb"[\xc0-\xff]{5}")


def decode(raw: bytes, name: str) -> str:
    """The text, without a byte-order mark or DOS's end-of-file mark, and with \\n line ends."""
    try:
        text = raw.decode(json.detect_encoding(raw))  # UTF-8, -16 or -32, by its first bytes
    except UnicodeDecodeError as error:
        text = raw.decode("cp1252", errors="replace")
        some_utf8 = not _WORD_END.sub(b" ", raw).decode(errors="ignore").isascii()
        if (
            error.encoding != "utf-8"
            or some_utf8
            or "\ufffd" in text
            or _OTHER_ALPHABET.search(raw)
        ):
            line = error.object[: error.start].decode(error.encoding).count("\n") + 1
            raise StudyError(
                f"{name}, line {line}: the byte {error.object[error.start]:#04x} is not valid "
                f"{error.encoding.upper()}, and the file is not Windows-1252 either; "
                "retype that character, or save the file as UTF-8"
            ) from None
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")
