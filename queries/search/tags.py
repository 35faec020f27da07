"""Which of some numbered documents a `where` filter lets through."""

from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphmem.model.metadata import Tag, Where, tags
from graphmem.queries.search.keywords import Mask


class TagIndex:
    """Documents are numbered from 0, in the order in which they are added."""

    def __init__(self) -> None:
        self.bytes = 0
        self._size = 0
        self._postings: dict[Tag, array[int]] = {}

    def add(self, metadata: Mapping[str, Any]) -> None:
        for tag in tags(metadata):
            self.bytes += 5 if tag in self._postings else 300 + len(tag[1])
            self._postings.setdefault(tag, array("i")).append(self._size)
        self._size += 1

    def mask(self, where: Where) -> Mask:
        held = np.zeros((len(where.groups), self._size), np.bool_)
        for row, group in zip(held, where.groups, strict=True):
            for tag in group:
                row[np.array(self._postings.get(tag, ()), np.intp)] = True
        return np.asarray(held.all(axis=0))
