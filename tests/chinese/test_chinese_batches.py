import pytest

from benchmarks.extraction import unmet
from tests.english.batch import cases


def pytest_generate_tests(metafunc):
    paths = sorted((metafunc.definition.path.parent / "batches").glob("*.txt"))
    metafunc.parametrize("case", [pytest.param(case, id=case["id"]) for path in paths for case in cases(path)])


def test_case(shared_memory, case):
    assert unmet(shared_memory, case) == []
