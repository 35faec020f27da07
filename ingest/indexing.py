"""Embed what is written. Vectors are made outside the write's transaction, and stored inside it."""

from collections.abc import Sequence

from graphmem.embedding import check_model, get_embedder, model_setting, pack
from graphmem.records import MessageRow, Vector
from graphmem.stores.base import Writer


class Indexer:
    def __init__(self, embedder: str | None) -> None:
        self.embedder = get_embedder(embedder)

    def message_vectors(self, rows: Sequence[MessageRow]) -> list[Vector]:
        """Empty if there is no embedder, or it cannot be had."""
        matrices = self.embedder.embed([row.text for row in rows]) if self.embedder and rows else None
        return [
            Vector("message", row.id, pack(matrix)) for row, matrix in zip(rows, matrices or (), strict=False)
        ]

    def store(self, writer: Writer, vectors: Sequence[Vector]) -> None:
        if self.embedder and vectors:
            if not check_model(writer, self.embedder):
                writer.put([model_setting(self.embedder)])
            writer.put(vectors)
