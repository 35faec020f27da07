"""A subgraph as a NetworkX graph, or as GraphML."""

import io
import re
from datetime import datetime
from typing import Any

import networkx

from graphmem.queries.graph.values import Subgraph

_EDGE_FIELDS = ("relation", "status", "valid_from", "valid_to", "valid_from_precision", "valid_to_precision")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(subgraph: Subgraph) -> "networkx.MultiDiGraph[str]":
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph(truncated=subgraph.truncated)
    for node in subgraph.nodes:
        graph.add_node(node.id, name=node.name, type=node.type)
    for fact in subgraph.facts:
        target = fact.object_id or f"value-{fact.id}"
        if fact.object_id is None:
            graph.add_node(target, name=fact.object, type="value")
        fields = {name: getattr(fact, name) for name in _EDGE_FIELDS}
        graph.add_edge(fact.subject_id, target, fact.id, inferred=fact.inferred, **fields)
    return graph


def to_graphml(subgraph: Subgraph) -> str:
    graph = to_networkx(subgraph)
    for _, fields in graph.nodes(data=True):
        _flatten(fields, label="name")
    for _, _, fields in graph.edges(data=True):
        _flatten(fields, label="relation")
    document = io.BytesIO()
    networkx.write_graphml_xml(graph, document, named_key_ids=False)
    return document.getvalue().decode()


def _flatten(fields: dict[str, Any], label: str) -> None:
    """GraphML has no null and no times, and XML cannot hold most control characters. Gephi shows `label`."""
    for name, value in list(fields.items()):
        if value is None:
            del fields[name]
        elif isinstance(value, datetime):
            fields[name] = value.isoformat()
        elif isinstance(value, str):
            fields[name] = _NOT_XML.sub("\ufffd", value)
    fields["label"] = fields[label]
