"""The date in a file's name or folder."""

import re
from pathlib import PurePath

from graphmem.ingest.readers.stamps import Stamp, date_within, parse_stamp

_YEAR_FIRST = re.compile(
    r"(?P<utc>GMT)?(?<!\d)(?P<y>(?:19|20)\d\d)(?P<gap>[-_. ]?)(?P<m>\d\d)(?P=gap)(?P<d>\d\d)"
    r"(?:(?:[-_ T]|\sat\s)?(?P<H>[01]\d|2[0-3])[-_.:h]?(?P<M>[0-5]\d)(?:[-_.:]?(?P<S>[0-5]\d))?"
    r"(?P<period>\s?[AP]M)?(?P<z>Z)?)?(?!\d)"
)
_NESTED = re.compile(r"(?:^|/)((?:19|20)\d\d)[-/](\d\d?)/(\d\d?)(?:$|[/ _-])")
_RANDOM_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{20,}")


def date_in_name(path: PurePath) -> Stamp | None:
    """The date in 2024-03-04.md, GMT20240304-150000_Recording.vtt or 2024/03/04.md."""
    return _date_in(path.stem) or _nested_date((*path.parent.parts[-2:], path.stem))


def date_in_folder(path: PurePath) -> Stamp | None:
    """Only the nearest folders count: one further up is more likely to date a backup than a call."""
    folders = path.parent.parts
    dates = (_date_in(folder) for folder in reversed(folders[-2:]))
    return next(filter(None, dates), None) or _nested_date(folders[-3:])


def _nested_date(parts: tuple[str, ...]) -> Stamp | None:
    found = _NESTED.search("/".join(parts))
    return date_within("-".join(found.groups())) if found else None


def _date_in(name: str) -> Stamp | None:
    name = _RANDOM_ID.sub("", name)
    for found in _YEAR_FIRST.finditer(name):
        text = f"{found['y']}-{found['m']}-{found['d']}"
        if found["H"]:
            text += f" {found['H']}:{found['M']}:{found['S'] or '00'}{found['period'] or ''}"
            text += "Z" if found["utc"] or found["z"] else ""
        if (stamp := parse_stamp(text)) and stamp.day("ymd"):
            return stamp
    return date_within(re.sub(r"(?<=\d)_(?=\d)", "-", name).replace("_", " "))
