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
    return [named for named in _conversations(language, chat) if _calibrates(*named) == calibration]


def _calibrates(name: str, turns: Conversation) -> bool:
    """Some files are kept out whole, since users' chat will have people whom the network has not met."""
    ends = turns[0].text + turns[-1].text
    return "calibration" in name or crc32(ends.encode()) % _CALIBRATE_EVERY == 0
