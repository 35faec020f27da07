"""The page at /docs, written from the OpenAPI schema. Swagger UI would need a CDN or megabytes of script."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import Any

Node = dict[str, Any]

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
details { border-top: 1px solid #8884; padding: .4rem 0 }
summary { cursor: pointer }
summary b { display: inline-block; width: 4.5rem }
h3 { font: bold 1rem monospace; margin: 1.5rem 0 .25rem }
td { padding: .1rem 1.5rem .1rem 0; vertical-align: top }
"""


def reference_page(schema: Node) -> str:
    return "\n".join(_parts(schema))


def _parts(schema: Node) -> Iterator[str]:
    yield '<!doctype html><html lang="en"><meta charset="utf-8"><title>graphmem API</title>'
    yield f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style><h1>graphmem API</h1>'
    yield '<p>From <a href="openapi.json">openapi.json</a>. * marks what is required.'
    families = defaultdict(list)
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            families[operation["tags"][0]].append((method, path, operation))
    for family, routes in families.items():
        yield f"<h2>{family.title()}</h2>"
        for method, path, operation in routes:
            yield f"<details><summary><b>{method.upper()}</b><code>{path}</code></summary>"
            yield from _operation(operation)
            yield "</details>"
    yield "<h2>Values</h2>"
    for name, value in schema["components"]["schemas"].items():
        yield f'<h3 id="{name}">{name}</h3>{_prose(value)}'
        required = value.get("required", ())
        yield _table(
            [(field, field in required, kind) for field, kind in value.get("properties", {}).items()]
        )


def _operation(operation: Node) -> Iterator[str]:
    yield f"<p>{_prose(operation)}"
    yield _table([(one["name"], one["required"], one["schema"]) for one in operation.get("parameters", ())])
    answers = [(f"Answers {code}", one) for code, one in operation["responses"].items() if code < "300"]
    for label, part in [("Takes", operation.get("requestBody", {})), *answers]:
        for media, content in part.get("content", {}).items():
            yield f"<p>{label}: {_type(content.get('schema', {}))} <small>{media}</small>"


def _table(rows: list[tuple[str, bool, Node]]) -> str:
    cells = (
        f"<tr><td><code>{name}{'*' * required}</code><td>{_type(kind)}<td>{_prose(kind)}{_default(kind)}"
        for name, required, kind in rows
    )
    return f"<table>{''.join(cells)}</table>"


def _default(kind: Node) -> str:
    return f" Default: {escape(str(kind['default']))}." if kind.get("default") else ""


def _type(kind: Node) -> str:
    if "$ref" in kind:
        name = kind["$ref"].rpartition("/")[2]
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in kind:
        return " or ".join(map(_type, kind["anyOf"]))
    if "items" in kind:
        return f"[{_type(kind['items'])}]"
    return escape(" | ".join(kind.get("enum") or [kind.get("format") or kind.get("type", "")]))


def _prose(node: Node) -> str:
    return re.sub("`([^`]*)`", r"<code>\1</code>", escape(node.get("description", "")))
