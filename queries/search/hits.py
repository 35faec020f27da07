"""What search returns, and how a fact is put into words."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, Literal

from graphmem.model.ontology import Ontology
from graphmem.model.records import FactRow
from graphmem.model.sentences import fact_sentence
from graphmem.model.times import format_end, format_time

Kind = Literal["message", "fact", "entity"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """A message's `text` is verbatim, so show `outdated` with it: what has since ended or been corrected.

    Scores lie between 0 and 1, and compare only within one search.
    """

    id: str
    kind: Kind
    text: str
    score: float
    time: datetime | None = None
    """When a message was said, or a fact began."""
    speaker: str | None = None
    session: str | None = None
    outdated: str | None = None
    scope: str = field(default="", compare=False)
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    """A message's."""


def fact_text(row: FactRow, ontology: Ontology, zone: tzinfo) -> str:
    return f"{fact_sentence(row, ontology)} ({period_text(row, ontology, zone)})"


def period_text(row: FactRow, ontology: Ontology, zone: tzinfo) -> str:
    if row.status in ("retracted", "overruled"):
        return "corrected: not true"
    if row.valid_from is None:
        return "in the past" if row.valid_to is None else f"until {_end(row, zone)}"
    start = format_time(row.valid_from, row.valid_from_precision, zone)
    known = row.valid_from_precision != "unknown"
    if ontology.relation(row.relation).event:
        return start if known else f"said {start}"
    if row.valid_to is None:
        return f"since {start}" if known else f"as of {start}"
    return f"{start} until {_end(row, zone)}" if known else f"until {_end(row, zone)}"


def _end(row: FactRow, zone: tzinfo) -> str:
    return format_end(row.valid_to, row.valid_to_precision, zone) if row.valid_to else "some time"
