"""Date each finding from the words that it points at, and from its neighbours in a list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from graphmem.dates import TimePhrase, find_times
from graphmem.dates.calendar import Tense
from graphmem.ingest.extractors.local import heads
from graphmem.ingest.extractors.local.findings import Finding
from graphmem.ingest.extractors.local.tagger import overlap
from graphmem.model.records import ClaimKind
from graphmem.model.times import Window
from graphmem.model.values import Message

_POINTED_AT = 0.4


@dataclass
class Dates:
    start: Window | None = None
    end: Window | None = None
    length: relativedelta | None = None
    unreadable: bool = False
    """It has a date that names no period: "when I was ten"."""


class Timing(NamedTuple):
    """As a claim has it."""

    kind: ClaimKind
    start: Window | None = None
    end: Window | None = None
    past: bool = False


def timings(kind: str, dates: Dates, said_at: datetime, *, event: bool) -> list[Timing]:
    """The claims that a verdict's kind comes to, with these dates."""
    start, end = dates.start, dates.end
    if start and end and end.end <= start.start:
        start = None
    if event and kind not in ("never", "cancels"):
        return [Timing("holds", start or end, end or start)] if start or end else []
    return _period(kind, replace(dates, start=start), said_at)


def _period(kind: str, dates: Dates, said_at: datetime) -> list[Timing]:
    match kind, dates.start, dates.end:
        case "never", Window() as start, Window() as end:
            return [Timing("never", start, end)]
        case "never" | "cancels", _, _:
            return [Timing("never")]
        case "past", _, None:
            return [Timing("holds", past=True)]
        case "past", None, end:
            return [Timing("holds", None, end, past=True)]
        case "ends", None, Window() as end if said_at < end.start:  # so it holds until then
            return [Timing("holds"), Timing("ends", None, end)]
        case ("ends", None, end) | ("ends", _, None as end):
            return [Timing("ends", None, end)]
        case "starts", start, end if start or not dates.unreadable:
            return [Timing("starts", start, end)]
    return [Timing("holds", dates.start, dates.end)]


def date_all(findings: Sequence[Finding], message: Message) -> list[Dates]:
    """`findings` are in the order of the text."""
    clock = _Clock(message)
    dates = [clock.dates(finding) for finding in findings]
    last: dict[str, int] = {}
    for index, (finding, own) in enumerate(zip(findings, dates, strict=True)):
        if (earlier := last.get(finding.candidate.relation)) is not None:
            _join(findings[earlier], dates[earlier], finding, own)
        _apply_length(finding, own, message)
        last[finding.candidate.relation] = index
    return dates


def _join(first: Finding, before: Dates, second: Finding, own: Dates) -> None:
    """In "Rome, then Madrid", one's end is the other's start."""
    if "earlier" in second.verdict.flags:
        own.end = own.end or before.start
    elif "then" in second.verdict.flags:
        own.start = own.start or before.end
    if first.verdict.kind == "past" and before.start and own.start and before.start.start < own.start.start:
        before.end = before.end or own.start


def _apply_length(finding: Finding, dates: Dates, message: Message) -> None:
    if dates.length is None:
        return
    try:
        if dates.end and not dates.start:
            dates.start = _shifted(dates.end, -dates.length)
        elif (
            dates.start
            and not dates.end
            and (finding.verdict.kind == "past" or message.time < dates.start.start)
        ):
            dates.end = _shifted(dates.start, dates.length)
    except (ValueError, OverflowError):
        dates.unreadable = True


def _shifted(window: Window, length: relativedelta) -> Window:
    return Window(window.start + length, window.end + length, window.precision)


class _Clock:
    def __init__(self, message: Message) -> None:
        self._phrases = cache(lambda text, tense: find_times(text, now=message.time, tense=tense))

    def dates(self, finding: Finding) -> Dates:
        kind, ahead = finding.verdict.kind, "future" in finding.verdict.flags
        tense: Tense = "future" if ahead else "past"
        first, lost = self._pointed(finding, "from", "past" if kind == "holds" else tense)
        last, lost_too = self._pointed(finding, "to", "future" if kind == "holds" else tense)
        lasting, _ = self._pointed(finding, "for", tense)
        whole = next((one for one in (first, last) if one and one.role == "between"), None)
        length = next((one for one in (lasting, first, last) if one and one.length), None)
        dates = _between(whole or first, whole or last)
        dates.length, dates.unreadable = length.length if length else None, lost or lost_too
        if length and kind in ("holds", "starts") and not ahead:
            dates.start = dates.start or length.start
        return _settled(dates, kind, whole is not None, lone=_is_lone(first, last))

    def _pointed(self, finding: Finding, pointer: str, tense: Tense) -> tuple[TimePhrase | None, bool]:
        """The phrase, and whether words are pointed at in which none can be read."""
        window = finding.tagger.window
        text, tokens = window.parts[-1].text, range(*window.bounds[-1])
        shares = finding.tagger.pointed(pointer, finding.candidate.anchor)[len(heads.UNNAMED) :]
        if shares[tokens].sum() < _POINTED_AT:
            return None, False

        def share(phrase: TimePhrase) -> float:
            return float(
                sum(shares[token] for token in tokens if overlap(window.offsets[token], phrase.span))
            )

        best = max(self._phrases(text, tense), key=share, default=None)
        if best and share(best) >= shares[tokens].sum() / 3:
            return best, False
        # A bare "2019" or "May" is no date to the reader of dates, but the network has said that it is one.
        word = finding.tagger.word_at(max(tokens, key=shares.__getitem__))
        alone = self._phrases(f"in {word}", tense)
        return next(iter(alone), None), not alone


def _between(first: TimePhrase | None, last: TimePhrase | None) -> Dates:
    return Dates(
        first.start or first.end if first and not first.length else None,
        last.end or last.start if last and not last.length else None,
    )


def _is_lone(first: TimePhrase | None, last: TimePhrase | None) -> bool:
    return first is not None and first.role == "at" and last is None


def _settled(dates: Dates, kind: str, is_range: bool, *, lone: bool) -> Dates:
    """One date has one part to play, whichever pointer found it."""
    if not is_range and dates.start == dates.end and kind != "past":
        dates.start, dates.end = (None, dates.end) if kind == "ends" else (dates.start, None)
    if kind == "ends" and not dates.end:
        dates.start, dates.end = None, dates.start
    if kind == "past" and lone and not dates.length:  # "I was at Nokia in 2011"
        dates.end = dates.start
    return dates
