"""A whole Neo4j database as JSON lines: its schema, nodes and edges. It uses nothing of graphmem."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import neo4j

_SCHEMA = (
    "SHOW CONSTRAINTS YIELD createStatement",
    "SHOW INDEXES YIELD createStatement, type, owningConstraint "
    "WHERE type <> 'LOOKUP' AND owningConstraint IS NULL RETURN createStatement",
)
_FILL = "SET x = $properties FOREACH (name IN keys($times) | SET x[name] = datetime($times[name]))"


def connect(url):
    parts = urlsplit(url)
    address = f"{parts.scheme}://{parts.hostname}:{parts.port}"
    return neo4j.GraphDatabase.driver(address, auth=(parts.username, parts.password))


def dump(url, path):
    with connect(url) as driver:
        schema = sorted(record[0] for query in _SCHEMA for record in driver.execute_query(query).records)
        nodes = [record[0] for record in driver.execute_query("MATCH (n) RETURN n").records]
        edges = [record[0] for record in driver.execute_query("MATCH ()-[r]->() RETURN r").records]
    place = {node.element_id: number for number, node in enumerate(nodes)}
    lines = [{"schema": statement} for statement in schema]
    lines += [{"labels": sorted(node.labels), **_properties(node)} for node in nodes]
    lines += [
        {"type": edge.type, "ends": [place[end.element_id] for end in edge.nodes], **_properties(edge)}
        for edge in edges
    ]
    Path(path).write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8")


def _properties(element):
    values = dict(sorted(element.items()))
    times = {name: one.iso_format() for name, one in values.items() if isinstance(one, neo4j.time.DateTime)}
    return {"properties": {name: one for name, one in values.items() if name not in times}, "times": times}


def load(url, path):
    """Into an empty database."""
    nodes = []
    with connect(url) as driver, driver.session() as session:
        assert session.run("MATCH (n) RETURN count(n)").single()[0] == 0
        for line in map(json.loads, Path(path).read_text("utf-8").splitlines()):
            if "schema" in line:
                session.run(line["schema"]).consume()
            elif "labels" in line:
                nodes.append(
                    session.run(f"CREATE (x:$($labels)) {_FILL} RETURN elementId(x)", line).value()[0]
                )
            else:
                ends = "MATCH (a), (b) WHERE elementId(a) = $a AND elementId(b) = $b"
                a, b = (nodes[end] for end in line["ends"])
                session.run(f"{ends} CREATE (a)-[x:$($type)]->(b) {_FILL}", line, a=a, b=b).consume()
        session.run("CALL db.awaitIndexes(300)").consume()
