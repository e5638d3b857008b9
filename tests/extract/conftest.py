import pytest

from kgmem import Memory


@pytest.fixture(scope="module")
def shared_memory():
    """One store for a whole module; each test writes for a user of its own."""
    with Memory(":memory:") as opened:
        yield opened
