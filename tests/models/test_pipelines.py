"""Getting a spaCy pipeline on first use, from a release served on loopback."""

import socket
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from socketserver import StreamRequestHandler, TCPServer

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


class Socks(StreamRequestHandler):
    """A SOCKS5 proxy that relays one GET to a port on loopback."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        self.server.port = int.from_bytes(self.rfile.read(10)[8:])
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(("127.0.0.1", self.server.port)) as onward, onward.makefile("rb") as reply:
            onward.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
            self.wfile.write(reply.read())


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


def test_a_socks_proxy_is_used_and_an_unknown_kind_is_named(releases, monkeypatch):
    for name in ("http_proxy", "no_proxy"):
        monkeypatch.setenv(name, "")
    with TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        for scheme, cause in (("socks5", "404"), ("socks4", "Unknown scheme for proxy")):
            monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
            with pytest.raises(ModelError, match=cause):
                pipelines.fetch_pipeline(NAME)
    assert pipelines._RELEASES.endswith(f":{proxy.port}")
