"""Every error that graphmem raises."""


class GraphmemError(Exception):
    """The base of the tree. Its text is one line that names the cause."""


class InputError(GraphmemError, ValueError):
    """An argument, a message or a file cannot be accepted."""


class LimitError(InputError):
    """Input is past a stated limit."""


class AmbiguousNameError(InputError):
    """A name belongs to several entities. `candidates` holds their ids."""

    def __init__(self, message: str, candidates: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.candidates = candidates


class NotFoundError(GraphmemError, LookupError):
    """The fact, message, entity or note that was named does not exist."""


class StoreError(GraphmemError):
    """The store refused or failed. The write that met this error left nothing behind."""


class StoreUnavailableError(StoreError):
    """The store cannot be reached now. Trying again later may work."""


class StoreVersionError(StoreError):
    """The store was written in another format, or with another embedding model."""


class ModelError(GraphmemError):
    """A local model, an embedder or an LLM cannot be had, or failed."""
