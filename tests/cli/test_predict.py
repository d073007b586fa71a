"""`dualicl predict`: its numbers, and the files that it reads or refuses."""

import csv
import io
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import yaml
from examples import EXPERIMENT
from in_process import dualicl, refusal

from dualicl import LinearMixture, posterior
from dualicl.api import row_posterior
from dualicl.readers import table_file
from dualicl.readers.predictions import read_predictions

WORLD = LinearMixture(**EXPERIMENT["world"])
CLEAN = "prompt,x1,x2,y\n007,1.5,-0.25,0.75\n007,0.125,1234.5,-2\n007,-2,0.5,\ncafé,0.5,1,2\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(autouse=True)
def world_file(in_scratch_folder):
    Path("world.yaml").write_text(yaml.safe_dump(EXPERIMENT["world"]))


def predict(content, command=dualicl):
    Path("p.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return command("predict", "world.yaml", "p.csv")


def write_prompts(prompt, x, y):
    pq.write_table(pa.table({"prompt": prompt, "x1": x[:, 0], "x2": x[:, 1], "y": y}), "p.parquet")


@pytest.mark.parametrize("interleaved", [False, True])
def test_every_row_matches_the_python_api(monkeypatch, interleaved):
    monkeypatch.setattr(row_posterior, "CHUNK_VALUES", 1)  # so that prompts straddle chunks
    rng = np.random.default_rng(0)
    prompt = np.repeat([5, 3, 9, 1, 2, 4], [3, 1, 60, 200, 1, 17])
    prompt = rng.permutation(prompt) if interleaved else prompt
    x, y = rng.normal(size=(len(prompt), 2)), rng.normal(size=len(prompt))
    x[prompt == 3] *= 1e9  # its size must cost its neighbours no digit
    x[prompt == 5] *= 100
    write_prompts(prompt, x, y)
    header, *rows = csv.reader(io.StringIO(dualicl("predict", "world.yaml", "p.parquet")))
    assert header == ["prompt", "k", "prediction", "p1", "p2"]
    for number, row in zip(range(len(prompt)), rows, strict=True):
        own = np.flatnonzero(prompt[: number + 1] == prompt[number])
        post = posterior(WORLD, x[own], y[own[:-1]])
        expected = [prompt[number], len(own) - 1, float(post.prediction), *post.weights]
        assert list(map(float, row)) == pytest.approx(expected, rel=1e-9, abs=1e-12)


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


SAME = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas with tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": each_line(lambda s: '"' + s.replace(";", '","') + '"', EUROPEAN),
    "thousands": EUROPEAN.replace("1234,5", "1.234,5"),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "letter case": CLEAN.replace("prompt,x1,x2,y", "Prompt,X1,X_2,Y"),
    "column order": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "spaces": each_line(lambda line: " " + line.replace(",", " , ") + "\u00a0"),
    "aligned columns": CLEAN.replace(",", "   "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "a title": "My prompt file, with x1 and y\nsep=,\n\n" + CLEAN,
    "an index column": each_line(lambda line: ("," if line[0] == "p" else "0,") + line),
    "trailing commas": each_line(lambda line: line + ",,"),
    "no comma before the empty label": CLEAN.replace("0.5,\n", "0.5\n"),
    "NA for the last label": CLEAN.replace("0.5,\n", "0.5,NA\n"),
    "typeset signs": CLEAN.replace("-", "−").replace("1.5", "+15E-1"),
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them(name):
    expected = predict(CLEAN)
    assert [line[:6] for line in expected.splitlines()[3:]] == ["007,2,", "café,0"]
    assert predict(SAME[name]) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "p.csv is empty"),
        ("\ufeff\r\n", "p.csv is empty"),
        ("prompt,x1,x2,y\n\n", "has a header but no rows"),
        (CLEAN.partition("\n")[2], "line 1: found no header"),
        (CLEAN.replace("1234.5", ""), "line 3: x2 is missing"),
        (CLEAN.replace("0.75", ""), "line 2: y is missing; only a prompt's last label"),
        ("Title\n\n" + CLEAN.replace("\ncafé,0.5", "\n\ncafé,abc"), "line 8: x1 is 'abc'"),
        (CLEAN.replace("007,1.5", '"a\nb",1.5').replace("café", ""), "line 6: prompt is missing"),
        (CLEAN.replace("1234.5", "1e999"), "line 3: x2 is inf"),
        (CLEAN.replace("x2", "note"), "line 1: the inputs have dimension 1"),
        (CLEAN.replace("x2", "x3"), "line 1: there is no column 'x2'"),
        (CLEAN.replace("x2", "x0"), "numbered from x1"),
        (CLEAN.replace("x2", "X1"), "line 1: there are two columns named 'x1'"),
        (CLEAN.replace("1234.5", "1234,5"), "line 3: 5 values, but the header names 4"),
        (EUROPEAN.replace("0,125", "0.125"), "line 3: x1 is '0.125', but on line 2 x1 is '1,5'"),
        ("prompt\tx1\tx2\ty\na\t1,250\t2\t3", "line 2: x1 is '1,250', which may be a fraction"),
        ("prompt;x1;x2;y\na;1.250;2;3", "line 2: x1 is '1.250', which may be a fraction"),
        ('prompt,x1,x2,y,note\na,1,2,3,"open\na,1,2,3,\n', "line 2: a quotation mark"),
        ("prompt,k,x1,x2,y\na,1,1,2,3\na,0,1,2,3", "line 3: k falls to 0"),
        ("prompt,x1,x2,y\nrun,1,2,3\nRun,1,2,3", "line 3: prompt 'Run' is spelled almost like"),
        (CLEAN + "Total,1,2,3", "line 6: 'Total' looks like a summary row"),
        (b"PK\x03\x04", "is a spreadsheet"),
        (b"PAR1 cut short", "is not a whole Parquet file"),
        (bytes(range(256)), "in another encoding or not text"),
        (CLEAN + "\0", "line 6: a zero byte"),
    ],
)
def test_a_bad_file_gets_its_cause_and_line(content, message):
    assert message in predict(content, refusal)


def test_a_bad_parquet_file_gets_its_cause_and_row():
    write_prompts([1, 1], np.array([[1, 2], [np.nan, 3]]), [1, None])
    assert "row 2: x1 is missing" in refusal("predict", "world.yaml", "p.parquet")
    write_prompts([1, 1], np.ones((2, 2)), [[1], [2]])
    assert "column y holds list" in refusal("predict", "world.yaml", "p.parquet")


def test_files_past_the_limits_are_refused(monkeypatch):
    with Path("huge.csv").open("wb") as file:
        file.truncate(table_file.MAX_BYTES + 1)
    assert "past the limit of 2,000,000,000 bytes" in refusal("predict", "world.yaml", "huge.csv")
    monkeypatch.setattr(table_file, "MAX_CELLS", 7)
    write_prompts([1, 1], np.ones((2, 2)), [1, 2])
    assert "past the limit of 7 values" in refusal("predict", "world.yaml", "p.parquet")


def test_awkward_names_survive_the_output():
    output = predict(CLEAN.replace("café", '"a, ""b"""'))
    assert [row[0] for row in csv.reader(io.StringIO(output))][-2:] == ["007", 'a, "b"']


@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_no_name_becomes_a_formula_and_a_table_still_knows_it(suffix, delimiter):
    formulas, others = ["=1+1", "+a", "-1+2", "@sum(a1,a2)"], ["-1", "a=b"]
    write_prompts(formulas + others, -np.ones((6, 2)), np.ones(6))
    for name in (f"out.{suffix}", "out.parquet"):
        dualicl("predict", "world.yaml", "p.parquet", "-o", name)
        assert list(read_predictions(Path(name)).numbers) == formulas + others
    _, *rows = csv.reader(Path(f"out.{suffix}").read_text().splitlines(), delimiter=delimiter)
    assert [row[0] for row in rows] == [f"'{name}" for name in formulas] + others
    assert [float(row[2]) for row in rows] == pq.read_table("out.parquet")["prediction"].to_pylist()


def test_rows_of_several_lengths_keep_their_order_and_lines():
    rows = ['a,1,2,3,"two\nlines"', "a,4,5,6", "", 'a,7,8,9, "x,y",,', "a,1,1"]
    text = "\n".join(["prompt,x1,x2,y,note", *rows])
    assert predict(text) == predict("prompt,x1,x2,y\na,1,2,3\na,4,5,6\na,7,8,9\na,1,1,")
    assert "line 7: x1 is 'b'" in predict(text.replace("a,1,1", "a,b,1"), refusal)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_world_file_saved_on_windows(encoding):
    expected = predict(CLEAN)
    text = "# café\n" + Path("world.yaml").read_text().replace(": ", ":\u00a0")
    Path("world.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert predict(CLEAN) == expected


def test_a_bad_world_file_gets_its_key_and_line():
    Path("world.yaml").write_text("arrangement: cube\ndelta: 1\nsigma_y: -1\n")
    assert "world.yaml, line 3: sigma_y: must be greater than 0" in predict(CLEAN, refusal)


@pytest.mark.parametrize("shape", ["short", "single", "ragged"])
def test_time_and_memory_are_linear_in_the_rows(shape):
    def cost(rows):
        rng, row = np.random.default_rng(0), np.arange(rows)
        prompt = {"short": row // 4, "single": 0 * row, "ragged": np.maximum(row, rows // 2)}[shape]
        write_prompts(prompt, rng.normal(size=(rows, 2)), rng.normal(size=rows))
        tracemalloc.start()
        start = time.thread_time()
        dualicl("predict", "world.yaml", "p.parquet", "-o", "out.csv")
        seconds, peak = time.thread_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(pyarrow.csv.read_csv("out.csv")) == rows
        return np.array([seconds, peak])

    # Ten times the rows; anything quadratic would cost a hundred times as much.
    assert (cost(400_000) < 30 * cost(40_000)).all()


def test_predicting_imports_no_torch():
    program = (
        "import sys, dualicl\n"
        "sys.modules.update(torch=None, matplotlib=None, snakemake=None)\n"
        "for name in dualicl.__all__: getattr(dualicl, name)\n"
        "from dualicl.cli.main import main\n"
        "main(['predict', 'world.yaml', '-'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], input=CLEAN.encode(), capture_output=True
    )
    assert (done.stderr, done.stdout.decode()) == (b"", predict(CLEAN))
