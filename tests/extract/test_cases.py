"""The model-written cases in `cases/`, whose format `benchmarks.cases` describes."""

from pathlib import Path

import pytest

from benchmarks.cases import load

MISS = pytest.mark.xfail(strict=True, reason="a known miss")
CASES = [
    pytest.param(case, id=f"{path.parent.name}-{path.stem}-{number}", marks=[MISS] if case.known_miss else [])
    for path in sorted(Path(__file__).parent.glob("cases/*/*.txt"))
    for number, case in enumerate(load(path), 1)
]


@pytest.mark.parametrize("case", CASES)
def test_the_right_facts_hold_and_no_others(shared_memory, case):
    case.add_to(shared_memory)
    assert case.unmet(shared_memory) == []
    assert case.junk(shared_memory) == []
