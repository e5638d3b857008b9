"""Getting a spaCy pipeline on first use, from a release served on loopback."""

import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import spacy

from kgmem import ModelError
from kgmem.extract import pipelines

NAME = "xx_tiny"
RELEASE = f"{NAME}-{pipelines.VERSION}"


@pytest.fixture
def releases(tmp_path, monkeypatch):
    """The folder that stands in for spaCy's releases. No conda is on the path."""
    folder = tmp_path / "releases" / RELEASE
    folder.mkdir(parents=True)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(pipelines, "_RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("KGMEM_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("PATH", "")
        yield folder
        server.shutdown()


def test_a_release_is_downloaded_once(releases, tmp_path):
    spacy.blank("en").to_disk(tmp_path / "built")
    wheel = releases / f"{RELEASE}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for file in (tmp_path / "built").rglob("*"):
            archive.write(file, f"{NAME}/{RELEASE}/{file.relative_to(tmp_path / 'built')}")
    pipelines.fetch_pipeline(NAME)
    wheel.unlink()
    assert len(spacy.load(pipelines.fetch_pipeline(NAME))("two words")) == 2


def test_with_no_source_the_error_gives_the_command(releases):
    with pytest.raises(ModelError, match=f"404.*no micromamba.*python -m spacy download {NAME}"):
        pipelines.fetch_pipeline(NAME)
