import pytest


def pytest_ignore_collect(collection_path, config):
    """The other files import the extra, which the core tests must do without."""
    if config.option.markexpr == "not llm" and collection_path.name != "test_replies.py":
        return True
    return None


@pytest.fixture(autouse=True)
def without_proxy_or_key(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
