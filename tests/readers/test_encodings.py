"""Bytes become the text that was written, or get a message."""

from pathlib import Path

import pytest

from dualicl.plan.yaml_file import read_yaml
from dualicl.readers.examples import read_examples
from dualicl.readers.text import decode

WESTERN = ["é", "café", "„Spaß“", "« café\u00a0»", "“CAFÉ”", "ação", "5 € ±2 µm", "créée", "jäääär"]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
def test_short_western_texts(encoding):
    for words in WESTERN:
        assert decode(f"a,b\r\n{words},1\r\n".encode(encoding), "f") == f"a,b\n{words},1\n"


@pytest.mark.parametrize(
    "words", ["café", "Erdős", "Škoda", "œuf", "it’s", "π", "Привет", "日本", "😀"]
)
@pytest.mark.parametrize("stray", [b"\xe9", b"\x92", b"\xff", b"\xc3", b"\xe9 \xe8 \xe0"])
def test_utf8_with_a_stray_byte_is_refused(words, stray):
    with pytest.raises(ValueError, match=f"f, line 3: the byte {stray[0]:#x} is not valid UTF-8"):
        decode(f"a\n{words}\nb".encode() + stray + b"\n", "f")


@pytest.mark.parametrize(
    "raw",
    [
        "a\nПривет".encode("cp1251"),
        "a\ntrès".encode("mac_roman"),
        "a\n日本語です。".encode("shift_jis"),
        "a\nbc".encode("utf-16")[:-1],
        "a\nb".encode("utf-8-sig") + b"\xe9",
    ],
)
def test_what_is_not_windows_1252_is_not_read_as_it(raw):
    with pytest.raises(ValueError, match=r"f, line 2: .*save the file as UTF-8"):
        decode(raw, "f")


def first_input(path):
    return read_examples(path, ["input"], "output")[0].texts[0]


@pytest.mark.parametrize("stray", [b"\x92", "Привет".encode("cp1251")])
@pytest.mark.parametrize(
    ("form", "read"),
    [
        (b"title: %b  # %b", lambda path: read_yaml(path).data["title"]),
        (b"input,output,note\n%b,yes,%b", first_input),
        (b'{"input": "%b", "output": "yes", "note": "%b"}', first_input),
    ],
)
def test_a_stray_byte_matters_only_in_what_is_used(form, read, stray):
    path = Path("file")
    path.write_bytes(form % ("café".encode(), stray))
    assert read(path) == "café"
    path.write_bytes(form % (stray, "café".encode()))
    with pytest.raises(ValueError, match="is not valid UTF-8"):
        read(path)
