"""Facts as a networkx graph, in the shape that Neo4j has."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from kgmem.jsonable import jsonable
from kgmem.model import Fact

if TYPE_CHECKING:
    import networkx

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def fact_graph(facts: Sequence[Fact]) -> "networkx.MultiDiGraph[str]":
    import networkx

    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for fact in facts:
        values = {name: _scalar(value) for name, value in jsonable(fact).items() if value not in (None, [])}
        graph.add_node(values.pop("id"), label="Fact", name=values["predicate"], **values)
        for edge, key, name in (("SUBJECT", fact.subject_key, fact.subject), ("OBJECT", fact.object_key, fact.object)):
            entity = _scalar(f"entity:{key}")
            if entity not in graph:
                graph.add_node(entity, label="Entity", name=_scalar(name))
            graph.add_edge(fact.id, entity, key=f"{fact.id}:{edge}", label=edge)
    for fact in facts:
        for earlier in fact.supersedes:
            graph.add_edge(fact.id, earlier, key=f"{fact.id}:{earlier}", label="SUPERSEDES")
    return graph


def _scalar(value: Any) -> Any:
    value = " ".join(value) if isinstance(value, list) else value
    return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
