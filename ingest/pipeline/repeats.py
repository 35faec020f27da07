"""A message whose id is already stored: is it the same one, a better reading of it, or another?"""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from msgspec.structs import replace

from graphmem.model.names import plain
from graphmem.model.records import MessageRow
from graphmem.model.times import local_time


@dataclass(frozen=True, slots=True, kw_only=True)
class Provenance:
    """What a file says of a message, as against what the import's options or its guesses supplied.

    An option corrects the stored message. A guess, or an option that is left out, never does.
    """

    written: tuple[object, ...] = ()
    """The speaker, session and time as the file has them. Stored ids are made from this."""
    former: tuple[tuple[str, str], ...] = ()
    """The ids and sessions that it has under other date orders."""
    own_id: bool = False
    """The id is the user's, so nothing keeps another file from using it for another message."""
    own_session: bool = False
    anonymous: bool = False
    """The speaker is "user" or the like, for whom `me` stands."""
    me: str | None = None
    zone: tzinfo | None = None
    local: bool = True
    """The time is written without a zone."""
    settled: bool = False
    """The date is written so that no option changes it."""
    guessed: bool = False
    """The date rests on a guess: at the order of day and month, or at when the file is from."""


def is_another(stored: MessageRow, read: MessageRow, source: Provenance) -> bool:
    """Whether two messages with one id and one text differ in a way that no option explains."""
    if not source.own_id:  # such an id may outlast a change of name, or the loss of a chat's start
        return source.settled and _differ(stored.time, read.time, source, "%Y-%m-%d")
    return (
        (source.settled and _differ(stored.time, read.time, source, "%Y-%m-%d %H:%M:%S"))
        or (source.own_session and stored.session != read.session)
        or _other_speaker(stored, read, source)
    )


def is_at_odds(stored: MessageRow, read: MessageRow, source: Provenance) -> bool:
    """Whether what passes for the same message might yet be another, which the user should hear of."""
    unplaced = source.own_id and not source.settled and stored.session != read.session
    return unplaced or _other_speaker(stored, read, source) or _is_mirrored(stored, read, source)


def corrected(stored: MessageRow, read: MessageRow, source: Provenance) -> MessageRow | None:
    """The stored message as the import's options would have it; None if they change nothing."""
    speaker = source.me if source.anonymous and source.me and stored.role == read.role else stored.speaker
    time = stored.time if _is_mirrored(stored, read, source) else _time(stored.time, read.time, source)
    # A spreadsheet drops the seconds, which corrects nothing. Another offset for the same instant does.
    if time.isoformat(timespec="minutes") != stored.time.isoformat(timespec="minutes"):
        return replace(stored, speaker=speaker, time=time)
    return None if speaker == stored.speaker else replace(stored, speaker=speaker)


def _time(stored: datetime, read: datetime, source: Provenance) -> datetime:
    """The date comes from the new reading unless that guessed it, and the zone only if one was given."""
    if source.guessed:
        return local_time(stored.replace(tzinfo=source.zone)) if source.zone and source.local else stored
    if source.zone or read.utcoffset():
        return read
    if source.local and read != stored:
        return read.replace(tzinfo=stored.tzinfo)
    return read.astimezone(stored.tzinfo)


def _is_mirrored(stored: MessageRow, read: MessageRow, source: Provenance) -> bool:
    """The same words on 03/04 and on 04/03 have one id. So only its own conversation may redate a message."""
    sessions = {read.session, *dict(source.former).values()}
    elsewhere = not source.own_id and not source.guessed and stored.session not in sessions
    return elsewhere and _differ(stored.time, read.time, source, "%Y-%m-%d")


def _other_speaker(stored: MessageRow, read: MessageRow, source: Provenance) -> bool:
    return stored.role != read.role if source.anonymous else plain(stored.speaker) != plain(read.speaker)


def _differ(stored: datetime, read: datetime, source: Provenance, form: str) -> bool:
    """Local times are compared by what the clock read, in whichever zone. Others, by the instant."""
    shown = stored if source.local else stored.astimezone(read.tzinfo)
    return stored != read and shown.strftime(form) != read.strftime(form)
