"""All of a language's labelled conversations, parted into those that train and those that calibrate."""

from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

from training.corpus import SOURCES, Conversation
from training.label import labelled
from training.notation import read_written

WRITTEN = Path(__file__).parent / "written"
_CALIBRATE_EVERY = 14


def _conversations(language: str, chat: Path) -> Iterator[tuple[str, Conversation]]:
    for name, source in SOURCES.items():
        if source.language == language:
            yield from labelled(name, chat, test=False)
    for path in sorted(WRITTEN.glob(f"{language}-*.txt")):
        errors: list[str] = []
        yield from ((path.stem, turns) for turns in read_written(path, errors))
        if errors:
            raise ValueError("\n".join(errors))


def conversations(language: str, chat: Path, *, calibration: bool = False) -> list[tuple[str, Conversation]]:
    """Each with the name of its file."""
    return [
        (name, turns)
        for name, turns in _conversations(language, chat)
        if (crc32(turns[0].text.encode() + turns[-1].text.encode()) % _CALIBRATE_EVERY == 0) == calibration
    ]
