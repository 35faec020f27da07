"""Ids and sessions for messages whose format gives none.

Stores keep these ids, so a change to how they are made would add every old message again.

An id digests the speaker, the written time, the text, and how often those have occurred in the file. The
less the time tells, the more of the conversation goes in with them. No assumed time ever does.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime

from graphmem.ingest.readers.events import Turn
from graphmem.ingest.readers.stamps import Stamp
from graphmem.model.names import normalized

# Text shorter than this ("ok", "Happy new year!") may well be said in two chats at once.
_DISTINCTIVE = 24


def digest(*parts: object) -> str:
    """Case, spacing, width and the style of quotes do not count: saving a file again may change them."""
    text = "\x1f".join(" ".join(normalized("NFKC", str(part)).split()) for part in parts)
    for curly, straight in ("‘'", "’'", '“"', '”"', "–-"):
        text = text.replace(curly, straight)
    return hashlib.blake2b(text.casefold().encode("utf-8", "replace"), digest_size=12).hexdigest()


def time_key(stamp: Stamp, day: date | None) -> str:
    """The same for every spelling, for either day/month order, and after a spreadsheet drops the seconds."""
    clock = stamp.clock
    if day and clock and clock.tzinfo:
        moment = datetime.combine(day, clock).astimezone(UTC)
        day, clock = moment.date(), moment.time()
    days = f"{day.year}-{min(day.month, day.day)}-{max(day.month, day.day)}" if day else ""
    return f"{days} {clock:%H:%M}" if clock else days


@dataclass(slots=True)
class _Chat:
    session: str
    opening: str
    day: str = ""
    previous: str = ""
    characters: int = 0


class Identities:
    """Gives ids to the turns of one file, in order."""

    def __init__(self, path_date: Stamp | None) -> None:
        self._path_date = time_key(path_date, path_date.some_day) if path_date else ""
        self._chats: dict[tuple[str | None, str], _Chat] = {}
        self._occurrences: Counter[str] = Counter()

    def name(
        self, turn: Turn, stamp: Stamp | None, when: str, *, before: str, following: Turn | None
    ) -> tuple[str, str]:
        """The id and the session. `when` is the `time_key`; `before`, who wrote last and when."""
        if turn.id and turn.session:
            return turn.id, turn.session
        dated = bool(stamp and stamp.numbers)
        said = digest(turn.speaker_id or turn.speaker, when, turn.text)
        chat = self._chats.get((turn.session, turn.chat)) or self._open(turn, said, dated, following)
        if turn.id:
            return turn.id, chat.session
        context = self._context(turn, chat, stamp, when, before)
        chat.characters += len(turn.text) if chat.previous else 0
        chat.previous, chat.day = said, when
        key = digest(said, context)
        self._occurrences[key] += 1
        return digest(key, self._occurrences[key]), chat.session

    def _context(self, turn: Turn, chat: _Chat, stamp: Stamp | None, when: str, before: str) -> str:
        """What tells a turn from the same words elsewhere. The vaguer its time, the more this takes in."""
        if not (stamp and stamp.numbers):
            # Until more than greetings has been said, only the path's date tells two calls apart.
            vague = chat.characters < _DISTINCTIVE
            return digest(chat.opening, chat.previous, self._path_date if vague else "")
        if turn.session:
            return turn.session
        if stamp.clock:
            # Nothing from the start of the chat, which a later export may have dropped.
            return digest(turn.chat, before if len(turn.text) < _DISTINCTIVE else "")
        return chat.previous if chat.day == when else turn.chat

    def _open(self, turn: Turn, said: str, dated: bool, following: Turn | None) -> _Chat:
        same_chat = following and (following.session, following.chat) == (turn.session, turn.chat)
        reply = following.text if following and same_chat else ""
        opening = digest(turn.session, turn.chat, said, reply)
        session = turn.session or digest(opening, "" if dated else self._path_date)[:16]
        chat = _Chat(session, opening, characters=len(turn.text) + len(reply) if reply else 0)
        self._chats[turn.session, turn.chat] = chat
        return chat
