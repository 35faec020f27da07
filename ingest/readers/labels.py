"""The lines of a hand-written transcript: `Speaker: text` in its many styles, and date headings."""

import re
from dataclasses import dataclass

from graphmem.ingest.readers.locales import unmarked
from graphmem.ingest.readers.speakers import HEADER_LABELS, ROLE_LABELS, could_be_name, looks_like_name
from graphmem.ingest.readers.stamps import Stamp, date_within, leading_stamp, parse_stamp

_BULLET = re.compile(r"(?:[-*•>]|#{1,4})\s+")
_BOXED = re.compile(r"[*_`]{0,2}[\[(（【]([^\[\]()（）【】]{4,60})[\])）】][*_`]{0,2}")
_COUNT = re.compile(r"(\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?)(?:\s?(?:-->|[-–])\s?[\d:.,]{4,12})?")
_NAME = re.compile(
    r"(?P<bold>\*\*|__)?(?:\[(?P<boxed>[^\[\]]{1,60})\]|(?P<name>[^:：*\[\](（]{1,60}?))(?:\*\*|__)?"
    r"(?:\s?[*_]?[\[(（](?P<aside>[^\[\]()（）]{1,60})[\])）][*_]?)?(?:\*\*|__)?"
    r"\s?(?:(?<!\d):(?!//)|:(?!//|\d\d)|：)(?(bold)(?:\*\*|__)?)\s*"
)
_NICK = re.compile(r"<[ @+]?([^\s<>/]{1,40})>\s+")
_ROLE_HEADING = re.compile(r"(?:#{1,4}\s|\*\*)[^\w]{0,4}([\w ]{1,20}?)(?:\*\*)?")
_DECORATION = " \t#*_=-–—[]()【】:："
_FIELD = re.compile(r"[-*_# ]{0,4}([^:：*_]{1,30})[*_]{0,2}[:：]")


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    text: str
    stamp: Stamp | str | None
    style: str
    """Its markup. A document keeps to one style, so a label in another is part of a message."""


def _stamp(text: str) -> Stamp | str | None:
    count = _COUNT.fullmatch(text)
    return (parse_stamp(count[1]) or count[1]) if count else parse_stamp(text)


def without_stamp(line: str) -> tuple[Stamp | str | None, str]:
    if (boxed := _BOXED.match(line)) and (stamp := _stamp(boxed[1])):
        return stamp, line[boxed.end() :].lstrip(" \t\xa0-–|:")
    if (found := leading_stamp(line)) and not found[1][:1].isalnum():
        return found[0], found[1].lstrip(" \t\xa0-–|:,")
    return None, line


def lone_clock(line: str) -> Stamp | str | None:
    """A line that is only a time, as Google Meet writes every five minutes."""
    return _stamp(line.strip(_DECORATION)) if len(line) < 30 and ":" in line else None


def label_of(line: str, *, lower_case: bool = False) -> Label | None:
    """`lower_case` allows names such as "bo li", in a file whose writer uses no capitals."""
    line = unmarked(line).strip()
    if (heading := _ROLE_HEADING.fullmatch(line)) and heading[1].casefold() in ROLE_LABELS:
        return Label(heading[1], "", None, "heading")
    bullet = _BULLET.match(line)
    stamp, rest = without_stamp(line[bullet.end() :] if bullet else line)
    if stamp and (nick := _NICK.match(rest)):
        return Label(nick[1], rest[nick.end() :], stamp, "nick")
    return _name_and_colon(rest, stamp, bullet=line[0] if bullet else "", lower_case=lower_case)


def _name_and_colon(rest: str, stamp: Stamp | str | None, *, bullet: str, lower_case: bool) -> Label | None:
    if not (found := _NAME.match(rest)):
        return None
    name = (found["boxed"] or found["name"]).strip().removesuffix(" said")
    stamp = stamp or (_stamp(found["aside"]) if found["aside"] else None)
    loose = stamp or (lower_case and len(name.split()) == 2)
    if not (could_be_name if loose else looks_like_name)(name):
        return None
    return Label(name, rest[found.end() :], stamp, f"{bullet}{found['bold'] or ''}")


def is_header_field(line: str) -> bool:
    """Whether this is a line such as "Attendees: Ann, Bo"."""
    found = _FIELD.match(line)
    return found is not None and found[1].strip().casefold() in HEADER_LABELS


def date_heading(line: str) -> Stamp | None:
    """The date of a line that is only a date, or of a Markdown heading that has one."""
    if len(line) > 120:
        return None
    stamp = (
        date_within(line) if re.match(r"#{1,6}\s|={3}|-{3}", line) else parse_stamp(line.strip(_DECORATION))
    )
    return stamp if stamp and stamp.numbers else None
