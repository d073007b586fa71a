"""The HTTP back end against `transformers serve`, which must agree with the one in process."""

import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
from in_process import run_study, write_study
from tiny_models import SMALLEST
from workspaces import wait_for

from dualicl.store import tables

pytestmark = pytest.mark.llm


@pytest.fixture
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", SMALLEST]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with (
        Path("server.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):

        def is_up():
            assert server.poll() is None, Path("server.log").read_text()
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                return True

        try:
            wait_for(is_up, 600)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_real_server_writes_what_the_same_model_writes_in_process(url):
    served = {"context": 8192, "server": {"url": url, "concurrency": 2}}
    predictors = {
        f"{place}_{form}": {"kind": "language_model", "model": keys | {"chat": form == "chat"}}
        for place, keys in (("here", {}), ("served", served))
        for form in ("chat", "completion")
    }
    prompts = {"kind": "demonstrations", "k": 2, "seeds": 2, "count": 1}
    world = {"kind": "addition", "digits": 1, "operator": "+"}
    write_study({"world": world, "prompts": prompts, "predictors": predictors}, model=SMALLEST)
    run_study()
    rows = tables.read(Path("results/mine"), "answers")
    replies = {s: [r["reply"].strip() for r in rows if r["series"] == s] for s in predictors}
    assert replies["served_chat"] == replies["here_chat"]
    assert replies["served_completion"] == replies["here_completion"]
    assert all(reply.isdecimal() for reply in replies["served_completion"])
