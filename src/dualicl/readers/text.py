"""Decodes text files in whatever encoding an editor or a spreadsheet saved them."""

import codecs

_MARKS = (
    # UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


def decode(raw: bytes) -> str:
    """The text, without a byte-order mark or DOS's end-of-file mark, and with \\n line ends."""
    try:
        text = raw.decode(_encoding(raw))
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")  # what older Windows programs save
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _encoding(raw: bytes) -> str:
    for marks, name in _MARKS:
        if raw.startswith(marks):
            return name
    # Without a mark, UTF-16 shows by the zero in every other byte of plain letters.
    even, odd = raw[0:16:2], raw[1:16:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le"
    return "utf-16-be" if odd and all(odd) and not any(even) else "utf-8"
