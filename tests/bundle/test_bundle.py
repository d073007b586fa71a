"""A bundle opens and reruns elsewhere, and holds nothing that must stay here."""

import base64
import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from examples import EXPERIMENT
from in_process import curve, pending, prepare, refusal, run_study, write_study
from in_process import dualicl as command
from workspaces import ROOT

import dualicl
from dualicl.pipeline import carried
from dualicl.usercode.reads import variable_digest

EXACT = {key: EXPERIMENT[key] for key in ("world", "prompts")}
PRIOR = {"kind": "prior", "k": [0, 2], "count": 40}
PROMPT = np.ones((1, 3, 2)), np.ones((1, 3))
FUNCTION = "from helper import SCALE\ndef f(x, y): return SCALE + 0 * y\n"


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / "my project").mkdir()
    monkeypatch.chdir(tmp_path / "my project")


def members(*words):
    command("bundle", "-o", "../b.zip", *words)
    with zipfile.ZipFile("../b.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unpack(tmp_path, monkeypatch):
    """With all else gone, as on a co-author's machine."""
    shutil.unpack_archive(tmp_path / "b.zip", tmp_path / "elsewhere")
    monkeypatch.chdir(tmp_path / "elsewhere")
    for other in ("my project", "library"):
        shutil.rmtree(tmp_path / other, ignore_errors=True)


@pytest.mark.slow
def test_it_opens_without_the_store_and_reruns_to_the_same_curves(tmp_path, monkeypatch):
    library = tmp_path / "library"
    library.mkdir()
    (library / "m.py").write_text(FUNCTION)
    (library / "helper.py").write_text("SCALE = 0.5\n")
    shutil.copy(ROOT / "examples/own_network/net.py", "net.py")
    network = yaml.safe_load((ROOT / "examples/own_network/study.yaml").read_text())
    (kinds,) = (each["predictors"].values() for each in network["experiments"].values())
    own = next(kind for kind in kinds if "module" in kind) | {"steps": 5, "seeds": 1}
    predictors = {
        "bayes": "bayes",
        "f": {"kind": "python", "target": f"{library}/m.py:f"},
        "net": own,
    }
    (library / "topic.yaml").write_text(yaml.safe_dump({"experiments": {"other": EXACT}}))
    write_study(EXACT | {"predictors": predictors}, include=["../library/topic.yaml"])
    Path("notes.txt").write_text("not named by the study")
    run_study(seed=3, set=["experiments.other.world.sigma_w=1/3", "title='1e3'"])
    tables = {name: dualicl.load_results(f"results/{name}") for name in ("mine", "other")}
    answers = dualicl.load_model("results/mine")(*PROMPT)

    files = members()
    assert "notes.txt" not in files and not [name for name in files if name.startswith("store")]
    assert not [name for name, content in files.items() if bytes(tmp_path) in content]
    assert f"numpy=={np.__version__}" in files["versions.txt"].decode()
    unpack(tmp_path, monkeypatch)
    assert dualicl.load_results("results/mine") == tables["mine"]
    assert (dualicl.load_model("results/mine")(*PROMPT) == answers).all()
    assert dualicl.load_figure("results/other").axes and not Path("store").exists()

    carried.restore()
    assert "train" not in {job.stage for job in prepare().pending()}
    lines = run_study()
    assert all(dualicl.load_results(f"results/{name}") == tables[name] for name in tables)
    assert not [line for line in lines if "not ours" in line or "is now" in line]
    assert members().keys() == files.keys()


def test_a_study_that_needs_no_change_keeps_its_comments():
    write_study(EXACT)
    Path("mine.yaml").write_text("# Why.\n" + Path("study.yaml").read_text())
    run_study("mine.yaml")
    assert members()["study.yaml"] == Path("mine.yaml").read_bytes()


def test_a_checkpoint_in_the_store_comes_along(tmp_path, monkeypatch):
    write_study(EXACT | {"predictors": {"net": {"kind": "transformer", "steps": 3}}})
    run_study()
    (trained,) = Path("store/train").iterdir()
    write_study(EXACT | {"predictors": {"net": {"kind": "checkpoint", "path": str(trained)}}})
    run_study()
    risk = curve("net")
    members()
    unpack(tmp_path, monkeypatch)
    run_study()
    assert curve("net") == risk


@pytest.mark.parametrize("link", [None, "datasets", "datasets/private"])
def test_a_data_set_and_the_answers_that_quote_it_stay_behind(link):
    if link:
        Path("../library").mkdir()
        Path(link).parent.mkdir(exist_ok=True)
        Path(link).symlink_to(Path("../library").resolve())
    Path("datasets/private").mkdir(parents=True, exist_ok=True)
    for folder in ("datasets/private", "."):
        rows = "".join(f"text {n} of {folder},{'ab'[n % 2]}\n" for n in range(60))
        Path(folder, "t.csv").write_text(f"input,output\n{rows}")
    prompts = {"kind": "demonstrations", "k": [0, 2], "count": 4, "seeds": 2}
    experiments = {
        name: {"world": {"kind": "text_file", "train": path}, "prompts": prompts, "figures": {}}
        | {"predictors": {"majority": "majority"}}
        for name, path in (("theirs", "datasets/private/t.csv"), ("ours", "t.csv"))
    }
    Path("study.yaml").write_text(yaml.safe_dump({"experiments": experiments}))
    run_study()
    files = members()
    assert {
        "t.csv",
        "results/ours/answers.parquet",
        "results/theirs/curves.parquet",
    } <= files.keys()
    assert not [n for n in files if n.endswith("/t.csv") or n == "results/theirs/answers.parquet"]
    assert len(json.loads(files["bundle.json"])["left_out"]) == 2


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("not-for-others", "holds the value of MY_API_KEY"),
        ("sk-" + "a" * 30, "looks like a key"),
        ("{here}/weights.npy", "holds the absolute path"),
    ],
)
def test_a_key_or_a_path_in_a_users_file_is_refused(comment, message, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "not-for-others")
    comment = comment.format(here=Path.cwd())
    Path("m.py").write_text(f"def f(x, y): return 0 * y  # {comment}\n")
    write_study(EXACT | {"predictors": {"f": {"kind": "python", "target": "m.py:f"}}})
    run_study()
    line = refusal("bundle")
    assert "m.py" in line and message in line and comment not in line
    assert not Path("bundle.zip").exists()


DIGEST = hashlib.sha512(b"not a key").digest()
HEX, WORD = DIGEST.hex()[:40], "".join(filter(str.isalnum, base64.b64encode(DIGEST).decode()))
SECRETS = [
    ("m.py", f'WANDB_KEY = "{HEX}"'),
    ("m.py", f'login = dict(key="{HEX}")'),
    ("m.py", 'T = "github_' + f'pat_{WORD[:22]}_{WORD[20:79]}"'),
    ("m.py", 'T = "gs' + f'k_{WORD[:52]}"'),
    ("m.py", f"# {WORD[:48]}"),
    ("m.py", "pass" + 'word = "correcthorse"'),
    ("aux/c.yaml", f"api_key: {HEX[:16]}"),
    ("aux/token.json", f'{{"token": "{HEX}"}}'),
    ("aux/db.txt", "mysql+pymysql:/" + "/ada:hunter2@db/runs"),
    ("aux/id", "-----BEGIN RSA " + "PRIVATE KEY-----"),
    ("seen.txt", f"Authorization: Bearer {HEX}"),
]
HARMLESS = f"""
SHA256, revision = "{DIGEST.hex()[:64]}", "{HEX}"
job = {{"key": "{HEX[:20]}", "model": "HuggingFaceTB/SmolLM2-135M-Instruct"}}
picture = "data:image/png;base64,{base64.b64encode(np.random.default_rng(0).bytes(9000)).decode()}"
api_key, secret_rule = "EMPTY", "majority"
password = "DB_PASSWORD"
address = f"postgresql://{{api_key}}:{{password}}@db/runs"
AutoModelForSequenceClassificationWithPooling = hf_hub_download_with_many_retries = None
cache_key = "{HEX}"  # pragma: allowlist secret
"""


def with_files(name, line):
    Path("aux").mkdir()
    Path("seen.txt").touch()
    Path("m.py").write_text("open('seen.txt').close()\ndef f(x, y): return 0 * y\n")
    with Path(name).open("a") as file:
        print(line, file=file)
    mine = {"kind": "python", "target": "m.py:f", "depends": ["aux"]}
    write_study(EXACT | {"predictors": {"f": mine}})
    run_study()


@pytest.mark.parametrize(("name", "line"), SECRETS, ids=range(len(SECRETS)))
def test_keys_of_many_forms_are_refused(name, line):
    with_files(name, line)
    message = refusal("bundle")
    assert name in message and line[-12:] not in message
    assert not Path("bundle.zip").exists()


@pytest.mark.parametrize("name", ["m.py", "aux/notes.txt"])
def test_hashes_pictures_and_placeholders_are_no_keys(name):
    with_files(name, HARMLESS)
    assert name in members()


READING_WORLD = """
import os, pathlib
import numpy as np
SCALE = float(pathlib.Path(__file__).with_name("a").read_text()) * np.loadtxt("data/b")
SCALE *= float(os.getenv("SCALE", 1))
class World:
    def sample(self, rng, count, length):
        x = rng.normal(size=(count, length, 2))
        return x, SCALE * x[..., 0], SCALE * x[..., 0]
"""


@pytest.mark.slow
@pytest.mark.parametrize("variable", [None, "1.25"])
def test_what_the_code_read_comes_along(variable, tmp_path, monkeypatch):
    monkeypatch.setenv("SCALE", variable) if variable else monkeypatch.delenv("SCALE", False)
    Path("world.py").write_text(READING_WORLD)
    Path("data").mkdir()
    world = {"kind": "python", "target": "world.py:World"}
    net = {"kind": "transformer", "steps": 3}
    write_study(EXACT | {"world": world, "prompts": PRIOR, "predictors": {"net": net}})
    for value in "12":
        Path("a").write_text(value), Path("data/b").write_text(value)
        run_study()
    risk, files = curve("net"), members()
    assert not [name for name in files if variable_digest("1.25").encode() in files[name]]
    assert ("SCALE" in files["BUNDLE.md"].decode()) == bool(variable)
    unpack(tmp_path, monkeypatch)
    run_study()
    assert curve("net") == risk
    (training,) = (job for job in prepare().pipeline.jobs.values() if job.stage == "train")
    assert (f"results/weights/{training.key}/model.safetensors" in files) != bool(variable)
    Path("a").write_text("3")
    assert pending()["train"] == 1


@pytest.mark.parametrize("is_written_out", [False, True])
def test_an_outside_file_is_named_without_its_path(is_written_out, tmp_path):
    (outside := tmp_path / "library/scale.txt").parent.mkdir()
    outside.write_text("1")
    path = repr(str(outside)) if is_written_out else "os.path.abspath('../library/scale.txt')"
    with_files("m.py", f"import os\nopen({path}).close()")
    if is_written_out:
        assert "absolute path" in refusal("bundle")
    else:
        files = members()
        assert b"scale.txt" in files["BUNDLE.md"] and not any("scale" in name for name in files)
        assert not [name for name in files if bytes(tmp_path) in files[name]]


def test_a_file_of_keys_in_a_named_folder_is_left_out():
    Path("aux/.aws").mkdir(parents=True)
    for name in ("aux/.env", "aux/.aws/config", "aux/secrets.json", "aux/table.txt"):
        Path(name).write_text("A=1")
    Path("m.py").write_text("def f(x, y): return 0 * y\n")
    mine = {"kind": "python", "target": "m.py:f", "depends": ["aux"]}
    write_study(EXACT | {"predictors": {"f": mine}})
    run_study()
    assert [name for name in members() if name.startswith("aux")] == ["aux/table.txt"]
    assert "write the bundle elsewhere" in refusal("bundle", "-o", "aux/b.zip")


def test_a_file_that_moves_away_from_its_code_is_named():
    Path("../s.txt").write_text("1")
    Path("m.py").write_text("def f(x, y): return 0 * y\n")
    mine = {"kind": "python", "target": "m.py:f", "depends": ["../s.txt"]}
    write_study(EXACT | {"predictors": {"f": mine}})
    run_study()
    assert "s.txt is now files/1/s.txt" in command("bundle")


def test_words_that_changed_after_the_run_are_packed_as_they_are_now():
    write_study(EXACT)
    run_study()
    write_study(EXACT | {"description": "Said anew."}, title="Renamed")
    page = members()["results/report.html"]
    assert b"Said anew." in page and b"Renamed" in page


def test_results_that_are_absent_stale_or_edited_are_refused():
    write_study(EXACT)
    assert "run a study first" in refusal("bundle")
    run_study()
    assert "ends in .zip" in refusal("bundle", "-o", "study.yaml")
    assert "is not what the study gives now" in refusal("bundle", "--set", "seed=1")
    Path("results/mine/tables/summary.csv").write_text("edited")
    assert "is damaged" in refusal("bundle")
