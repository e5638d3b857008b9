"""The model-written cases in `cases/`, whose format `benchmarks.cases` describes."""

from pathlib import Path

import pytest

from benchmarks.cases import load

FILES = sorted(Path(__file__).parent.glob("cases/*/*.txt"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_the_right_facts_hold_and_no_others(shared_memory, path):
    """A known miss that passes is a surprise too."""
    cases, surprises = load(path), []
    for case in cases:
        case.add_to(shared_memory)
        faults = [*case.unmet(shared_memory), *case.junk(shared_memory)]
        if bool(faults) != case.known_miss:
            surprises.append(([message["content"] for message in case.messages], faults))
    # Processors round the reader's sums differently, which can tip a case that lies at a threshold.
    assert len(surprises) <= round(len(cases) / 100 + 0.8), surprises
