"""A store's address, kept so that a traceback with local variables does not show its password."""

import os


class Address(os.PathLike[str]):
    """Only `os.fspath` gives the text. It is no `str`, because rich shows the start of a long one."""

    def __init__(self, url: str | os.PathLike[str]) -> None:
        self._text = os.fspath(url)

    def __fspath__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return "<a store's address>"


def hidden(url: str | os.PathLike[str] | None) -> Address | None:
    """Assign the result to the parameter itself, before anything can raise."""
    return Address(url) if url else None
