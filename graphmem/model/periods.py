"""A fact's period in a few words."""

from datetime import datetime, tzinfo

from graphmem.model.times import format_end, format_time
from graphmem.model.values import Fact


def period(fact: Fact, zone: tzinfo) -> str:
    end = fact.valid_to and format_end(fact.valid_to, fact.valid_to_precision, zone)
    if fact.valid_from is None:
        return f"until {end}" if end else "some time in the past"
    start = format_time(fact.valid_from, fact.valid_from_precision, zone)
    if fact.valid_from_precision in ("day", "instant") and start == end:
        text = f"on {start}"
    elif fact.valid_from_precision == "unknown":
        text = f"≤{start} → {end}" if end else f"since ≤{start}"
    else:
        text = f"in {start}" if start == end else f"{start} → {end}" if end else f"since {start}"
    return text if fact.status in ("open", "ended") else f"{text}, {fact.status}"


def change_time(kind: str, moment: datetime, fact: Fact, zone: tzinfo) -> str:
    """When a fact began, ended or was corrected, as its period shows it."""
    if kind == "ended":
        return format_end(moment, fact.valid_to_precision, zone)
    return format_time(moment, None if kind == "corrected" else fact.valid_from_precision, zone)


def fact_line(fact: Fact, zone: tzinfo) -> str:
    inferred = ", inferred" if fact.inferred else ""
    note = confidence_note(fact.confidence)
    return f"{fact.subject} {fact.relation} {fact.object} ({period(fact, zone)}{inferred}){note}"


def confidence_note(confidence: float | None) -> str:
    """For the end of a line. What is exact, or was not scored, gets none."""
    if confidence is None or confidence == 1:
        return ""
    return f" [confidence {f'{confidence:.6f}'[:4]}]"  # rounded up, an unsure claim could pass for sure
