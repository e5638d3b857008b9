"""Cypher for people: the named queries in `cypher/queries/`, and results as plain Python values."""

import re
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache
from typing import Any

from neo4j.graph import Node, Path, Relationship
from neo4j.time import Date, DateTime, Duration, Time

from kgmem.resources import shipped

_INTERNAL = ("record", "data")


@dataclass(frozen=True, slots=True)
class NamedQuery:
    name: str
    text: str

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].removeprefix("// ")

    @property
    def parameters(self) -> list[str]:
        """All but `user_id`. Each may be null."""
        return sorted(set(re.findall(r"\$(\w+)", self.text)) - {"user_id"})


@cache
def named_queries() -> dict[str, NamedQuery]:
    files = sorted((shipped("cypher") / "queries").glob("*.cypher"))
    return {file.stem: NamedQuery(file.stem, file.read_text(encoding="utf-8")) for file in files}


def plain_result(value: Any) -> Any:
    """A value from the driver in Python's own types."""
    if isinstance(value, Node):
        properties = {key: item for key, item in value.items() if key not in _INTERNAL}
        return {"labels": sorted(value.labels), "properties": plain_result(properties)}
    if isinstance(value, Relationship):
        return {"type": value.type, "properties": plain_result(dict(value))}
    if isinstance(value, Path):
        return {"nodes": plain_result(value.nodes), "relationships": plain_result(value.relationships)}
    if isinstance(value, DateTime):
        moment: datetime = value.to_native()
        offset = moment.utcoffset()
        return moment if offset is None else moment.replace(tzinfo=timezone(offset))
    if isinstance(value, Date | Time | Duration):
        return value.iso_format()
    if isinstance(value, dict):
        return {key: plain_result(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_result(item) for item in value]
    return value
