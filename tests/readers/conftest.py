import json
from pathlib import Path

import pytest

from kgmem.exchange.readers import read_dialogue


@pytest.fixture
def save(tmp_path):
    """Writes text, bytes or a JSON value to a file."""

    def write(content, name="chat.txt"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, ensure_ascii=False, indent=1)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def read(save):
    return lambda content, name="chat.txt", **options: read_dialogue(save(content, name), **options)


@pytest.fixture
def sample():
    """The bytes of a file that is written to another program's layout."""
    return lambda name: (Path(__file__).parent / "files" / name).read_bytes()


@pytest.fixture
def said(read):
    """Who said what in a file."""
    return lambda *file, **options: [(m.get("name", m["role"]), m["content"]) for m in read(*file, **options)]
