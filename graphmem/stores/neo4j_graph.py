"""How records map to Neo4j nodes and edges, and the Cypher that reads and writes them."""

from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any, get_args, get_type_hints

from graphmem.model.metadata import tags
from graphmem.model.names import is_entity
from graphmem.model.plain_values import parsed
from graphmem.model.records import Claim, FactRow, Mention, MessageRow, Record
from graphmem.stores.tables import TABLES, Index, Table, encode

_EDGE_TIMES = ("valid_from", "valid_to", "recorded_from", "recorded_to")
_EDGE_TEXTS = ("scope", "id", "status", "valid_from_precision", "valid_to_precision", "ended_by", "rule")

_FACT_ENDS = """
    MATCH (s:Entity {scope: $scope, id: n.subject_id})
    OPTIONAL MATCH (entity:Entity {scope: $scope, id: n.object_id})
    OPTIONAL MATCH (value:Value {scope: $scope, id: n.object_id})
    WITH *, coalesce(entity, value) AS o WHERE o IS NOT NULL"""
_MENTION_ENDS = """
    MATCH (m:Message {scope: $scope, id: n.message_id}) MATCH (e:Entity {scope: $scope, id: n.entity_id})"""

# Each of these runs with a record's node as `n` and what was sent for it as `row`.
_LINK: dict[type, str] = {
    FactRow: f"""
        FOREACH (name IN row.values | MERGE (v:Value {{scope: $scope, id: n.object_id}}) SET v.name = name)
        WITH n, row {_FACT_ENDS}
        CREATE (s)-[r:$(row.type)]->(o)
        SET r = n {{{", ".join(f".{name}" for name in _EDGE_TEXTS + _EDGE_TIMES)}, .inferred, .value}}""",
    Mention: f"""
        WITH n WHERE n.recorded_to IS NULL {_MENTION_ENDS}
        CREATE (m)-[:MENTIONS {{recorded_from: n.recorded_from}}]->(e)""",
    Claim: """
        WITH n WHERE n.recorded_to IS NULL
        MATCH (s:Entity {scope: $scope, id: n.subject_id})
        OPTIONAL MATCH (o:Entity {scope: $scope, id: n.object_id})
        OPTIONAL MATCH (m:Message {scope: $scope, id: n.message_id})
        CREATE (n)-[:SUBJECT]->(s)
        FOREACH (_ IN CASE WHEN o IS NULL THEN [] ELSE [1] END | CREATE (n)-[:OBJECT]->(o))
        FOREACH (_ IN CASE WHEN m IS NULL THEN [] ELSE [1] END | CREATE (n)-[:QUOTES]->(m))""",
}
_UNLINK: dict[type, str] = {
    FactRow: f"""
        {_FACT_ENDS}
        MATCH (s)-[r]->(o) WHERE r.id = n.id AND r.recorded_from = n.recorded_from
        DELETE r
        WITH DISTINCT value WHERE value IS NOT NULL AND NOT EXISTS {{ (value)<--() }}
        DELETE value""",
    Mention: f"{_MENTION_ENDS} MATCH (m)-[r:MENTIONS]->(e) WHERE r.recorded_from = n.recorded_from DELETE r",
    Claim: "MATCH (n)-[r]->() DELETE r",
}


def schema() -> Iterator[str]:
    yield "CREATE CONSTRAINT graphmem_Store IF NOT EXISTS FOR (n:GraphmemStore) REQUIRE n.name IS UNIQUE"
    yield "CREATE CONSTRAINT graphmem_Scope IF NOT EXISTS FOR (n:Scope) REQUIRE n.scope IS UNIQUE"
    yield "CREATE CONSTRAINT graphmem_Value IF NOT EXISTS FOR (n:Value) REQUIRE (n.scope, n.id) IS UNIQUE"
    for table in TABLES.values():
        for index in [*table.indexes, ("seq",)]:
            head = f"graphmem_{table.name}_{'_'.join(index[:2])} IF NOT EXISTS FOR (n:{table.name})"
            columns = ", ".join(f"n.{column}" for column in ("scope", *index))
            if index == table.key:
                yield f"CREATE CONSTRAINT {head} REQUIRE ({columns}) IS UNIQUE"
            else:
                yield f"CREATE INDEX {head} ON ({columns})"


def seek(table: Table[Any], index: Index, equal: dict[str, str]) -> str:
    """Match as `n` the nodes whose columns equal some Cypher expressions, through an index."""
    terms = [
        f"n.{column} = {typed(table, column, equal[column])}"
        if column in equal
        else f"n.{column} IS NOT NULL"
        for column in index
    ]
    return (
        f"MATCH (n:{table.name}) USING INDEX n:{table.name}(scope, {', '.join(index)}) "
        f"WHERE n.scope = $scope AND {' AND '.join(terms)}"
    )


def typed(table: Table[Any], column: str, expression: str) -> str:
    """Times travel as text: the server then gives them the offset that `datetime()` gives users' own."""
    return f"datetime({expression})" if column in _time_fields(table) else expression


def cell(value: object) -> object:
    return value.astimezone(UTC).isoformat() if isinstance(value, datetime) else value


@cache
def put_query(table: Table[Any]) -> str:
    key = ", ".join(f"{column}: {typed(table, column, f'row.node.{column}')}" for column in table.key)
    times = "".join(f", {column}: datetime(node.{column})" for column in _time_fields(table))
    return f"""
        UNWIND $rows AS row
        MERGE (n:{table.name} {{scope: $scope, {key}}})
        WITH n, row, row.node AS node
        SET n = node {{.*, scope: $scope, seq: row.seq{times}}}
        {_LINK.get(table.kind, "")}"""


def unlink_query(table: Table[Any]) -> str | None:
    """Removes the edges drawn for the records whose keys are in `$rows`."""
    return f"{_by_key(table)} {_UNLINK[table.kind]}" if table.kind in _UNLINK else None


def delete_query(table: Table[Any]) -> str:
    return f"{_by_key(table)} DETACH DELETE n"


def _by_key(table: Table[Any]) -> str:
    return f"UNWIND $rows AS row {seek(table, table.key, {c: f'row[{i}]' for i, c in enumerate(table.key)})}"


def parameters(row: Record, seq: int) -> dict[str, Any]:
    node = {
        name: cell(value)
        for name in row.__struct_fields__
        if isinstance(value := getattr(row, name), str | int | float | datetime) and value is not False
    }
    node["record"] = encode(row)
    if isinstance(row, MessageRow) and row.metadata:
        # One list, since a database keeps the name of every property for good, even after `forget`.
        node["metadata"] = sorted(map("=".join, tags(row.metadata)))
    if not isinstance(row, FactRow):
        return {"node": node, "seq": seq}
    if row.status not in ("open", "ended"):
        # An empty period, so that no query about time can take it for a fact that held.
        node["valid_from"] = node["valid_to"] = cell(row.valid_from or row.valid_to or row.recorded_from)
    if row.value_type != "text":
        node["value"] = _native(row)
    values = [] if is_entity(row.object_id) else [row.object]
    return {"node": node, "seq": seq, "type": row.relation.upper(), "values": values}


def _native(row: FactRow) -> object:
    """Neo4j has no decimals and no whole numbers past 64 bits. `object` has their exact text."""
    value = parsed(row.object, row.value_type)
    if isinstance(value, Decimal) or (isinstance(value, int) and value.bit_length() > 63):
        return float(value)
    return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value


@cache
def _time_fields(table: Table[Any]) -> tuple[str, ...]:
    hints = get_type_hints(table.kind)
    return tuple(name for name, hint in hints.items() if datetime in (hint, *get_args(hint)))
