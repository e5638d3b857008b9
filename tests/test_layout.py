"""The order of imports that docs/architecture.md describes."""

import ast
from pathlib import Path

import pytest

import kgmem

ROOT = Path(kgmem.__file__).parent
# Each may import only those before it.
ORDER = """
errors forks text progress resources model entries limits time lang catalogue llm resolve store jsonable embed
extract engine facts privacy ingest lifecycle query retrieve prompt exchange memory interfaces
""".split()  # noqa: SIM905
# What works on a memory. Interfaces reach it through `Memory` alone.
INNER = ("engine", "facts", "privacy", "ingest", "lifecycle", "query", "retrieve", "prompt", "resolve", "embed")
PARTS = sorted(path.stem for path in ROOT.iterdir() if path.stem[0] != "_" and path.suffix in ("", ".py"))


def nodes(part):
    for path in [*ROOT.glob(f"{part}.py"), *ROOT.glob(f"{part}/**/*.py")]:
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported(part):
    names = [node.module for node in nodes(part) if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes(part) if isinstance(node, ast.Import) for alias in node.names]
    tops = (node for node in nodes(part) if isinstance(node, ast.ImportFrom) and node.module == "kgmem")
    names += [f"kgmem.{alias.name if alias.name in PARTS else 'memory'}" for node in tops for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("kgmem.")}


@pytest.mark.parametrize("part", PARTS)
def test_a_part_imports_only_those_below_it(part):
    assert imported(part) <= set(ORDER[: ORDER.index(part) + 1])


def test_interfaces_use_only_the_public_calls_of_memory():
    assert imported("interfaces").isdisjoint(INNER)
    with kgmem.Memory(":memory:") as memory:
        private = {name for name in dir(memory) if name.startswith("_") and not name.startswith("__")}
    used = (node for node in nodes("interfaces") if isinstance(node, ast.Attribute))
    assert {node.attr for node in used if getattr(node.value, "id", None) != "self"}.isdisjoint(private)
