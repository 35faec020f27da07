"""Short ways to write claims, and to read what they resolve to."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from dateutil.relativedelta import relativedelta

from graphmem.model.names import digest
from graphmem.model.ontology import load_ontology
from graphmem.model.records import Claim
from graphmem.model.times import Window
from graphmem.resolver import resolve

OWNERS = Path(__file__).with_name("owners.toml")
UNITS = {
    4: ("year", relativedelta(years=1)),
    7: ("month", relativedelta(months=1)),
    10: ("day", timedelta(1)),
}


def when(text):
    return datetime.fromisoformat(text + "0000-01-01"[len(text) :]).replace(tzinfo=UTC)


def window(text):
    """The year, month or day that an ISO prefix names."""
    if text is None:
        return None
    precision, length = UNITS[len(text)]
    return Window(when(text), when(text) + length, precision)


def claim(kind, edge, *, said, start=None, end=None, **fields):
    """`edge` is "subject relation object". Each claim is its own message unless it is given one."""
    subject, relation, *target = edge.split()
    identifier = digest(kind, edge, said, start, end, sorted(fields.items()))
    fields.setdefault("message_id", identifier)
    return Claim(
        id=identifier,
        subject_id=subject,
        relation=relation,
        object_id=target[0] if target else "",
        kind=kind,
        said_at=when(said),
        recorded_from=when("2030"),
        start=window(start),
        end=window(end),
        **fields,
    )


def short(moment):
    """As brief as `when` can read back."""
    if moment is None:
        return None
    text = moment.replace(tzinfo=None).isoformat().removesuffix("T00:00:00")
    return text.removesuffix("-01").removesuffix("-01") if len(text) == 10 else text


def periods(*claims):
    found = resolve(claims, load_ontology()).periods
    return sorted(found, key=lambda period: (period.opened_at, period.real, period.edge))


def timeline(*claims):
    return [(p.edge[2], short(p.valid_from), short(p.valid_to), p.status) for p in periods(*claims)]


def doubts(*claims):
    return [sorted(edge[2] for edge in doubt.candidates) for doubt in resolve(claims, load_ontology()).doubts]
