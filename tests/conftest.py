import pytest

from kgmem import Memory

pytest_plugins = ["tests.neo4j_server"]


@pytest.fixture(autouse=True)
def _own_data(tmp_path, monkeypatch):
    """No test may reach the developer's own memories."""
    monkeypatch.setenv("KGMEM_DATA_DIR", str(tmp_path / "data"))
    for name in ("URL", "USER", "TOKEN", "EXTRACTOR", "LLM_URL", "LLM_MODEL", "LLM_KEY"):
        monkeypatch.delenv(f"KGMEM_{name}", raising=False)


@pytest.fixture(params=["sqlite", "neo4j"])
def store_url(request, tmp_path):
    return request.getfixturevalue("neo4j_url") if request.param == "neo4j" else str(tmp_path / "memory.db")


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "memory.db") as opened:
        yield opened


@pytest.fixture
def any_memory(store_url):
    with Memory(store_url) as opened:
        yield opened
