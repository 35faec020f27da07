"""Turns the time expressions that the model points at into windows."""

from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from graphmem.dates import TimePhrase, find_times
from graphmem.dates.calendar import Tense
from graphmem.ingest.extractors.llm.answers import Proposal
from graphmem.ingest.extractors.llm.matching import has_wording, locate
from graphmem.model.times import Window
from graphmem.model.values import Message


class Dates(NamedTuple):
    start: Window | None = None
    end: Window | None = None
    past: bool = False


def date_claim(claim: Proposal, message: Message, *, event: bool) -> Dates | None:
    """None if its dates are not in the message, or if it would mislead without those that are unreadable."""
    if any(words and not locate(words, message.text) for words in (claim.when, claim.until)):
        return None
    if claim.kind == "cancelled":
        return Dates()
    start, end = _windows(claim, message, event=event)
    if start and end and end.end <= start.start:
        return None
    if event:
        return Dates(start or end, end or start) if start or end else None
    return _dates_of_a_state(claim, start, end)


def _windows(claim: Proposal, message: Message, *, event: bool) -> tuple[Window | None, Window | None]:
    """The start and the end that `when` and `until` point at."""
    present = claim.kind == "holds" and not event
    tense: Tense | None = "future" if claim.future else None if present else "past"
    start, end = _bounds(claim, _read(claim.when, message, tense), message, event=event)
    if claim.until:
        last = _read(claim.until, message, "future" if present else tense)
        end = next((p.end or p.start for p in last if p.role != "duration"), end)
    return start, end


def _dates_of_a_state(claim: Proposal, start: Window | None, end: Window | None) -> Dates | None:
    over = claim.kind == "used_to" or (claim.kind == "starts" and claim.until and not claim.future)
    if over and not end:
        return Dates(past=True)
    if claim.future and not (start or end):
        return None  # it would take effect today
    if claim.kind == "starts" and not start and claim.when and not has_wording("lately", claim.when):
        return None  # "when I was ten" would displace today's value
    return Dates(start, end)


def _read(words: str, message: Message, tense: Tense | None) -> list[TimePhrase]:
    """Read in place, since the model may leave out a "since"; else alone, as "2019" can only be a year."""
    span = locate(words, message.text)
    if span is None:
        return []
    phrases = find_times(message.text, now=message.time, tense=tense)
    inside = [phrase for phrase in phrases if phrase.span[0] < span[1] and span[0] < phrase.span[1]]
    return inside or (find_times(f"in {words}", now=message.time, tense=tense) if words.isdigit() else [])


def _bounds(
    claim: Proposal, phrases: list[TimePhrase], message: Message, *, event: bool
) -> tuple[Window | None, Window | None]:
    dated = [phrase for phrase in phrases if phrase.role != "duration"]
    lasting = next((phrase for phrase in phrases if phrase.role == "duration"), None)
    if not dated:
        return _implied_start(claim, lasting, event=event), None
    start = dated[0].start
    end = next((phrase.end for phrase in dated if phrase.role in ("between", "until", "before")), None)
    if claim.kind == "ends":
        return None, end or start
    if start and not end:
        length = lasting.length if lasting else None
        return _from_one_date(claim, start, dated[0].role, length, message, event=event)
    return start, end


def _implied_start(claim: Proposal, lasting: TimePhrase | None, *, event: bool) -> Window | None:
    """The start that "for five years" gives a state that still holds."""
    ongoing = claim.kind in ("holds", "starts") and not (claim.future or event)
    return lasting.start if lasting and ongoing else None


def _from_one_date(
    claim: Proposal, start: Window, role: str, length: relativedelta | None, message: Message, *, event: bool
) -> tuple[Window | None, Window | None]:
    """The bounds that a single date implies, with a length if one was given."""
    if length and claim.kind != "holds" and not event:
        return start, _later(start, length)
    if role == "at" and claim.kind in ("used_to", "never"):
        return start, start
    if role == "at" and claim.kind == "holds" and not event and start.start <= message.time < start.end:
        return None, None  # "I'm at Acme this year" does not say since when
    return start, None


def _later(start: Window, length: relativedelta) -> Window | None:
    try:
        return Window(start.start + length, start.end + length, start.precision)
    except (ValueError, OverflowError):
        return None
