"""A user's labelled texts, however they were saved."""

import json
from pathlib import Path

import pytest
from texts import episodes, hub_file, world

from dualicl.readers.examples import read_examples

ROWS = [("Très bien, non?", "yes"), ('"Stop," he said', "no"), ("007", "yes"), ("NA", "no")]
CSV = 'input,output\n"Très bien, non?",yes\n"""Stop,"" he said",no\n007,yes\nNA,no\n'
TSV = "input\toutput\n" + "".join(f"{text}\t{label}\n" for text, label in ROWS)
RECORDS = [{"input": text, "output": label} for text, label in ROWS]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def read(raw, inputs=("input",)):
    Path("file").write_bytes(raw)
    return read_examples(Path("file"), inputs, "output")


@pytest.mark.parametrize(
    "raw",
    [
        CSV.encode(),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.encode("cp1252"),
        ("My reviews\n\n" + CSV.replace("input,output", " Input , OUTPUT") + ",\n").encode(),
        TSV.encode(),
        TSV.encode("utf-16"),
        JSONL.encode(),
        (JSONL + "\n").replace("\n", "\r\n").encode("utf-16"),
        json.dumps(RECORDS, indent=1).encode(),
        hub_file({"input": [row[0] for row in ROWS], "output": [row[1] for row in ROWS]}),
    ],
)
def test_every_form_gives_the_same_examples(raw):
    assert [(e.texts[0], e.label) for e in read(raw)] == ROWS


def test_a_long_json_file_is_not_cut_within_a_letter():
    record = {"input": "é" * 5000, "output": "yes"}
    for padding in ("", " "):
        raw = (padding + json.dumps(record, ensure_ascii=False)).encode("utf-8-sig")
        assert read(raw)[0].texts == (record["input"],)


def test_quotation_marks_do_not_join_the_lines_of_a_tsv():
    found = read(b'input\toutput\n"one\tyes\ntwo"\tno\n')
    assert [e.texts[0] for e in found] == ['"one', 'two"']
    assert read(b'input\toutput\n"one\ntwo"\tno\n')[0].texts == ("one\ntwo",)


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"", "is empty"),
        (b"text,label\na,b\n", "must name the columns input, output"),
        (b"input,output\na,yes\nb,\n", "line 3: 'output' is empty"),
        (b"input,output\nwell, well,yes\n", "line 2: 3 values"),
        (b'input,output\n"Stop" he said,yes\n', "line 2: a quotation mark"),
        (b'input,output\n"a\nb",no\n"Stop" he said,yes\n', "line 4: a quotation mark"),
        ("input,output\ncafé,no\n".encode() + b"a\x92s,yes\n", "line 3: the byte 0x92"),
        (b'{"input": "a", "output": "b"}\n{"input": "a"\n', "line 2: not JSON"),
        (b'{"input": "a", "output": "b"}\n{"text": "a"}\n', "line 2: there is no column 'input'"),
        (b'{"input": ["a"], "output": "b"}\n', "must be text"),
        (b'{"input": "a", "output": "b", "options": ["c", "d"]}', "not among its options"),
        (b'{"input": "a", "output": "b", "options": ["b", "b"]}', "two or more"),
        (b"[]", "is empty"),
    ],
)
def test_a_fault_is_placed(raw, message):
    with pytest.raises(ValueError, match=message):
        read(raw)


@pytest.mark.parametrize("twin", ["Yes", "yes.", "ｙｅｓ"])
def test_two_spellings_of_a_label_are_refused(twin):
    Path("a.csv").write_text(f"input,output\na,{twin}\nb,yes\nc,no\n", encoding="utf-8")
    with pytest.raises(ValueError, match="one label spelt in two ways"):
        world({"kind": "text_file", "train": "a.csv"})


def test_metaicl_files_are_shown_as_they_stand_with_each_rows_options():
    def write(name, numbers):
        rows = (
            {"task": "t", "input": f"q{n}", "output": f"a{n}", "options": [f"b{n}", f"a{n}"]}
            for n in numbers
        )
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    write("t_3_100_train.jsonl", [5, 1, 3])
    write("t_3_13_train.jsonl", [2, 6, 4])
    write("t_test.jsonl", [7, 8])
    given = {"kind": "text_file", "train": ["t_3_100_train.jsonl", "t_3_13_train.jsonl"]}
    given |= {"test": "t_test.jsonl", "in_order": True}
    first, second = episodes(given, k=3, seeds=2)
    assert [i.input for e in (first, second) for i in e.demonstrations] == [
        f"q{n}" for n in "513264"
    ]
    assert {query.options for query in first.queries} == {("b7", "a7"), ("b8", "a8")}
    with pytest.raises(ValueError, match="train lists 2 files"):
        episodes(given, k=3, seeds=3)
    with pytest.raises(ValueError, match="needs classes"):
        episodes(given, k=3, seeds=2, names="unrelated")


def two_files(train, test, **keys):
    for name, rows in (("train.csv", train), ("test.csv", test)):
        Path(name).write_text("input,output\n" + "\n".join(rows))
    return {"kind": "text_file", "train": "train.csv", "test": "test.csv", **keys}


def test_files_in_their_own_order_show_no_query():
    given = two_files(["a,x", "b,y", "c,x", "d,y"], ["b,y", "e,x"], in_order=True)
    given["train"] = ["train.csv"] * 2
    for episode in episodes(given, k=3, seeds=2):
        assert [item.input for item in episode.demonstrations] == ["a", "c", "d"]
    (remark,) = world(given).remarks
    assert "2 training rows" in remark and "never shown" in remark


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (("0.0", "1.0"), "'0' and '0.0' look like one label"),
        (("0", "+1"), "look like one label"),
        (("no", "yes"), r"none .*\(no, yes\).* train \(0, 1\)"),
        (("-1", "-1"), "none of its labels"),
    ],
)
def test_test_labels_that_cannot_be_right_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        world(two_files(["a,0", "b,1"], [f"c,{labels[0]}", f"d,{labels[1]}"]))


def test_a_label_that_only_queries_have_is_remarked_on():
    (remark,) = world(two_files(["a,0", "b,1"], ["c,1", "d,2"])).remarks
    assert remark.endswith("no training row has: 2.")


def test_classes_in_two_spellings_are_refused_when_the_rows_list_them_too():
    for file, labels in (("train.csv", ("0", "1")), ("test.csv", ("0.0", "1.0"))):
        rows = (f"{file} {n},{labels[n % 2]},{'|'.join(labels)}\n" for n in range(6))
        Path(file).write_text("input,output,options\n" + "".join(rows))
    with pytest.raises(ValueError, match="look like one label"):
        world({"kind": "text_file", "train": "train.csv", "test": "test.csv"})
