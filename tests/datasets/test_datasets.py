"""The public sets' loaders, on invented files in the publishers' formats."""

import hashlib
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from in_process import dualicl, refusal
from texts import files, hub_file, world, write_datasets, zipped
from workspaces import ROOT

from dualicl.core.errors import MissingData
from dualicl.datasets import download
from dualicl.datasets.catalogue import LINES, SETS


def splits(name):
    return world({"kind": "dataset", "name": name}).splits(name)


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("poem_sentiment", {"dull": "negative", "fine": "positive", "plain": "no_impact"}),
        ("sick", {label: label for label in ("entailment", "neutral", "contradiction")}),
        ("mrpc", {'"not_equivalent': "not_equivalent", '"equivalent': "equivalent"}),
        ("mr", {"dull": "negative", "fine": "positive"}),
        ("subj", {"plot": "objective", "quote": "subjective"}),
    ],
)
def test_each_code_becomes_its_class_and_the_splits_are_apart(name, classes):
    write_datasets()
    train, test = splits(name)
    for part in (train, test):
        assert {e.texts[0].split()[0]: e.label for e in part} == classes
    assert not {e.texts for e in train} & {e.texts for e in test}
    assert len(train) + len(test) == {"poem_sentiment": 630, "mr": 800, "subj": 800}.get(name, 240)


def rte(names, count=4):
    columns = {"sentence1": ["a"] * count, "sentence2": [f"b{n}" for n in range(count)]}
    return hub_file(columns | {"label": [n % 2 for n in range(count)]}, names)


@pytest.mark.parametrize(
    ("names", "first"),
    [
        (None, "entailment"),
        (["entailment", "not_entailment"], "entailment"),
        (["not_entailment", "entailment"], "not_entailment"),
    ],
)
def test_a_hub_file_is_read_by_the_class_names_that_it_states(names, first):
    write_datasets(
        content={"rte/train.parquet": rte(names, 8), "rte/validation.parquet": rte(names)}
    )
    train, test = splits("rte")
    assert (test[0].label, len(test), len(train)) == (first, 4, 4)


def test_the_other_publishers_formats():
    bank = "".join(f"Profit \xe9 a@b {n} .@positive\r\nLoss {n} .@negative\r\n" for n in range(50))
    member = "FinancialPhraseBank-v1.0/Sentences_AllAgree.txt"
    write_datasets(
        content={
            "trec/train_5500.label": b"HUM:ind Who is it ?\nLOC:city Where is sister\xf0city ?\n",
            "trec/TREC_10.label": b"NUM:date When was it ?\n",
            "financial_phrasebank/FinancialPhraseBank-v1.0.zip": zipped(
                {member: bank.encode("latin-1")}
            ),
        }
    )
    assert [e.label for part in splits("trec") for e in part] == ["human", "location", "number"]
    read = {e.texts[0]: e.label for part in splits("financial_phrasebank") for e in part}
    assert (len(read), read["Profit é a@b 3 ."], read["Loss 3 ."]) == (100, "positive", "negative")


@pytest.mark.parametrize(
    ("file", "raw", "cause"),
    [
        ("mr/sentence_polarity.zip", b"<html>", "not a zip file"),
        ("mr/sentence_polarity.zip", zipped({"other": ""}), "rt-polarity.neg"),
        ("sick/SICK_trial.txt", b"head\n1\t2\n", "too few columns"),
        ("poem_sentiment/dev.tsv", b"1\tverse\t3\n", "the class '3'"),
        ("poem_sentiment/dev.tsv", b"", "no examples"),
    ],
)
def test_a_wrong_file_is_named(file, raw, cause):
    write_datasets(content=files() | {file: raw})
    with pytest.raises(ValueError, match=f"{file} is not the published file.*{cause}"):
        splits(file.partition("/")[0])


def test_a_missing_set_says_what_to_put_where():
    with pytest.raises(MissingData, match=r"dualicl fetch rte.*as train.parquet.*datasets/rte"):
        splits("rte")
    write_datasets()
    partly = world({"kind": "dataset", "name": ["rte", "sick"]})
    assert partly.tasks == ("sick",)
    assert partly.notices[0].startswith("rte is missing")


def test_every_set_is_consistent_and_credited():
    credits = (ROOT / "data" / "README.md").read_text(encoding="utf-8")
    assert not [name for name in (*SETS, *LINES) if f"`{name}`" not in credits]
    for entry in SETS.values():
        assert len(entry.natural.words) in (0, len(entry.labels))
        for copy in entry.copies:
            assert set(copy.codes.values()) - {None} == set(range(len(entry.labels)))


@pytest.fixture
def hub(monkeypatch):
    """A folder served on loopback, in the hub's place."""
    handler = partial(SimpleHTTPRequestHandler, directory=Path("hub").absolute())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield Path("hub/datasets/nyu-mll/glue/resolve/refs/convert/parquet/rte")
        server.shutdown()


def test_fetch_keeps_only_files_that_it_can_read(hub, capsys):
    write_datasets(hub, {"train/0000.parquet": rte(None, 8), "validation/0000.parquet": b"<html>"})
    with pytest.raises(SystemExit):
        dualicl("fetch", "rte", "qqp")
    errors = capsys.readouterr().err
    assert "validation.parquet is not the published file of rte" in errors
    assert "404" in errors
    assert "save it as datasets/qqp/train.parquet" in errors
    assert [path.name for path in Path("datasets").rglob("*.*")] == ["train.parquet"]

    write_datasets(hub, {"validation/0000.parquet": rte(None)})
    assert dualicl("fetch", "rte").count("saved") == 1
    assert len(splits("rte")[1]) == 4
    assert "at hand" in dualicl("fetch", "rte")
    assert "did you mean 'sick'" in refusal("fetch", "sic")


def test_fetch_checks_a_known_checksum(hub, monkeypatch):
    raw = zipped({"words/en": "apple\npear\n"})
    write_datasets(Path("hub"), {"words.zip": raw})
    address = f"{os.environ['HF_ENDPOINT']}/words.zip"
    monkeypatch.setitem(LINES["english_words"].files, "words.zip", address)
    with pytest.raises(ValueError, match=r"SHA256 .* does not match"):
        list(download.download("english_words", Path("datasets")))
    assert not Path("datasets").exists()
    monkeypatch.setitem(download.SHA256, "english_words/words.zip", hashlib.sha256(raw).hexdigest())
    [saved] = download.download("english_words", Path("datasets"))
    assert saved.read_bytes() == raw


def test_every_file_that_is_fetched_from_a_commit_has_a_checksum():
    sources = {name: entry.copies[0].files for name, entry in SETS.items()}
    sources |= {entry.folder: entry.files for entry in LINES.values()}
    pinned = {f"{n}/{file}" for n, at in sources.items() for file in at if "github" in at[file]}
    assert pinned == download.SHA256.keys()
