import pytest

from benchmarks.extraction import unmet
from kgmem import Memory
from tests.english.batch import BATCHES, cases

MISS = pytest.mark.xfail(strict=True, reason="no rule reads this yet")


@pytest.fixture(scope="module")
def shared_memory():
    with Memory(":memory:") as memory:
        yield memory


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=case["id"], marks=[MISS] if case["known_miss"] else [])
        for path in BATCHES
        for case in cases(path)
    ],
)
def test_case(shared_memory, case):
    assert unmet(shared_memory, case) == []
