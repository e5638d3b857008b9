"""The default models never import PyTorch, and what does need it says how to get it."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.metadata import Distribution

import pytest

from kgmem import Memory, ModelError, resources
from kgmem.embed import pytorch
from kgmem.extract.pipelines import fetch_pipeline
from kgmem.retrieve.training import FEWEST_QUERIES

FIRST_USE = """
import sys
import kgmem.interfaces.mcp, kgmem.interfaces.server.app
from kgmem import Memory

with Memory(":memory:") as memory:
    memory.add("I live in Leeds.", user_id="ada")
    assert memory.facts(user_id="ada")[0].object == "Leeds"
    assert memory.search("home", user_id="ada") and memory.context("Where do I live?", user_id="ada").text
    memory.consolidate(user_id="ada")
assert "spacy" in sys.modules and "torch" not in sys.modules
import torch
"""


def test_a_first_use_leaves_pytorch_for_the_program_to_import(tmp_path):
    pipeline = fetch_pipeline("en_core_web_sm")
    shutil.copytree(pipeline, tmp_path / pipeline.relative_to(resources.cache_dir()))
    subprocess.run([sys.executable, "-c", FIRST_USE], env=os.environ | {"KGMEM_CACHE_DIR": str(tmp_path)}, check=True)
    assert not (tmp_path / "embedders").exists()


def test_pytorch_is_hidden_from_one_thread_and_only_until_it_is_imported(tmp_path, monkeypatch):
    # The real one cannot be imported twice in a process.
    (tmp_path / "torch.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "torch", None)
    del sys.modules["torch"]
    with pytorch.hidden(), ThreadPoolExecutor() as other_thread:
        with pytest.raises(ModuleNotFoundError):
            import_module("torch")
        assert other_thread.submit(import_module, "torch").result() is import_module("torch")


def test_what_needs_pytorch_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("KGMEM_CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "torch", None)
    with Memory(":memory:", embedder="other") as memory, pytest.raises(ModelError, match=r"'other' needs.*\[torch\]"):
        memory.add("Hello", user_id="ada", extract=False)
    with Memory(":memory:", reranker="any") as memory:
        said = [{"id": "boat", "content": "The boat leaks."}, "The boat is for sale."]
        memory.add(said, user_id="ada", extract=False)
        with pytest.raises(ModelError, match=r"A reranker needs torch.*\[torch\]"):
            memory.search("boat", user_id="ada")
        for number in range(FEWEST_QUERIES):
            memory.feedback(f"boat {number}", useful=["boat"], user_id="ada")
        with pytest.raises(ModelError, match=r"Training needs torch.*\[torch\]"):
            memory.train()


@pytest.mark.parametrize(
    ("name", "origin", "command"),
    [
        ("kgmem-slim", {"dir_info": {}}, 'Run: {pip} "{source}[mcp]"'),
        ("kgmem", {"dir_info": {"editable": True}}, 'Run: {pip} -e "{source}[mcp]"'),
        ("kgmem", {"dir_info": {}, "url": "file:///since/deleted"}, 'source folder, run: {pip} ".[mcp]"'),
        ("kgmem-slim", {"archive_info": {}}, 'source folder, run: {pip} "./slim[mcp]"'),
    ],
)
def test_the_command_adds_to_the_distribution_that_is_installed(tmp_path, monkeypatch, name, origin, command):
    source = tmp_path / "my clone"
    source.mkdir()
    (tmp_path / "METADATA").write_text(f"Name: {name}")
    (tmp_path / "direct_url.json").write_text(json.dumps({"url": source.as_uri()} | origin))
    monkeypatch.setattr(resources, "installed", lambda: Distribution.at(tmp_path))
    expected = command.format(pip=f"{sys.executable} -m pip install", source=source)
    assert resources.install_command("mcp").endswith(expected)
