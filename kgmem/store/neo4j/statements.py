"""Reads the store's Cypher from `cypher/`."""

import re
from functools import cache

from kgmem.resources import shipped

_HEADING = re.compile(r"^// name: (\w+)\n", re.MULTILINE)
_COMMENT = re.compile(r"^\s*//.*\n", re.MULTILINE)
# The database's owner may use the same labels and `user_id`. These tell kgmem's nodes from theirs.
# `coalesce` hides them from the planner, which would otherwise start from all the nodes that pass.
_MACROS = {
    r"is_record\((\w+)\)": r"coalesce(\1.revision IS NOT NULL AND \1.record IS NOT NULL, false)",
    r"is_entity\((\w+)\)": r"coalesce(\1:Entity AND \1.user_id = $user_id AND \1.id =~ '[0-9a-f]{20}', false)",
}


@cache
def statements() -> dict[str, str]:
    """Each statement in `cypher/store/` by its name."""
    named: dict[str, str] = {}
    for file in (shipped("cypher") / "store").glob("*.cypher"):
        _, *parts = _HEADING.split(file.read_text(encoding="utf-8"))
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            for macro, meaning in _MACROS.items():
                text = re.sub(macro, meaning, text)
            named[name] = _COMMENT.sub("", text).strip().removesuffix(";")
    return named


def statement(name: str, label: str = "") -> str:
    """The statement, with `label` in place of `Record`."""
    # The statements name their indexes, so planning again as the graph grows would only stall a write.
    return "CYPHER replan=skip " + statements()[name].replace(":Record", f":{label}")


def migrations() -> list[list[str]]:
    """The statements of each migration. A store's format is the number of these that it has had."""
    files = sorted((shipped("cypher") / "migrations").glob("*.cypher"))
    scripts = [_COMMENT.sub("", file.read_text(encoding="utf-8")) for file in files]
    return [[text.strip() for text in script.split(";") if text.strip()] for script in scripts]
