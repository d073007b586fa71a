import threading

import pytest
from stand_in import StandIn

CORE = ("test_replies.py", "test_template.py")


def pytest_ignore_collect(collection_path, config):
    """The other files import the extra, which the core tests must do without."""
    if "not llm" in config.option.markexpr and collection_path.name not in CORE:
        return True
    return None


@pytest.fixture(autouse=True)
def without_proxy_or_key(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


@pytest.fixture
def server():
    with StandIn() as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=(0.01,), daemon=True).start()
        yield stand_in
        stand_in.released.set()
        stand_in.shutdown()
