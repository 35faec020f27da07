"""Ids and sessions for messages whose format gives none.

Stores keep these ids, so a change to how they are made would add every old message again.

An id digests the speaker, the written time, the text, and how often those have occurred in the file. The
less the time tells, the more of the conversation goes in with them. No assumed time ever does.
"""

import hashlib
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple, get_args

from graphmem.ingest.readers.events import Turn
from graphmem.ingest.readers.stamps import DateOrder, Stamp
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


class Identity(NamedTuple):
    id: str
    session: str
    former: tuple[tuple[str, str], ...]
    """The other ids, with their sessions, that an import under another date order gave it."""


class Identities:
    """Gives ids to the turns of one file, in order.

    Swapping day and month changes few ids, but taking the day for the year changes all. So from the first
    date that another order would name differently, that order's ids are worked out too.
    """

    def __init__(self, path_date: Stamp | None) -> None:
        self._own = _Series(path_date)
        self._others: dict[DateOrder, _Series] = {}

    def name(
        self, turn: Turn, stamp: Stamp | None, when: str, *, before: str, following: Turn | None
    ) -> Identity:
        """`when` is the `time_key`; `before`, who wrote last and when."""
        keys = dict.fromkeys(self._others, when)
        if stamp and not stamp.settled and not turn.id:
            keys = {order: time_key(stamp, day) for order in get_args(DateOrder) if (day := stamp.day(order))}
        for order, key in keys.items():
            if key != when and order not in self._others:
                self._others[order] = deepcopy(self._own)
        identifier, session = self._own.name(turn, stamp, when, before, following)
        others = dict(
            series.name(turn, stamp, keys[order], before, following)
            for order, series in self._others.items()
            if order in keys
        )
        # An id that this reading gave to any turn is that turn's.
        former = tuple(pair for pair in others.items() if pair[0] not in self._own.given)
        return Identity(identifier, session, former)


class _Series:
    """The ids of a file under one date order."""

    def __init__(self, path_date: Stamp | None) -> None:
        self._path_date = time_key(path_date, path_date.some_day) if path_date else ""
        self._chats: dict[tuple[str | None, str], _Chat] = {}
        self._occurrences: Counter[str] = Counter()
        self.given: set[str] = set()
        """The ids of the turns whose dates can be read in several ways."""

    def name(
        self, turn: Turn, stamp: Stamp | None, when: str, before: str, following: Turn | None
    ) -> tuple[str, str]:
        """The id and the session."""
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
        identifier = digest(key, self._occurrences[key])
        if stamp and not stamp.settled:
            self.given.add(identifier)
        return identifier, chat.session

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
