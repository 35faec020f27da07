"""The live branch of a chat that was edited."""

from collections.abc import Mapping


def path_to(leaf: str | None, parents: Mapping[str, str | None]) -> list[str]:
    """The nodes from the root to `leaf`. A cycle or a dangling link ends the walk."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def leaves(parents: Mapping[str, str | None]) -> list[str]:
    """In the file's order. If every node has a child, which takes a cycle, all of them."""
    inner = set(parents.values())
    return [node for node in parents if node not in inner] or list(parents)
