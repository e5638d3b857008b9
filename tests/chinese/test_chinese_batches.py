import pytest

from benchmarks.extraction import unmet
from tests.english.batch import cases

MISS = pytest.mark.xfail(strict=True, reason="no rule reads this yet")


def pytest_generate_tests(metafunc):
    paths = sorted((metafunc.definition.path.parent / "batches").glob("*.txt"))
    found = [case for path in paths for case in cases(path)]
    metafunc.parametrize("case", [pytest.param(c, id=c["id"], marks=[MISS] if c["known_miss"] else []) for c in found])


def test_case(shared_memory, case):
    assert unmet(shared_memory, case) == []
