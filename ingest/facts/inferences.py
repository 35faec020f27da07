"""Inferred claims last only as long as the facts that they were drawn from."""

from collections.abc import Iterable

from graphmem.model.names import is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, FactRow, Support
from graphmem.stores import Reader

OBSERVATION = "observation"
"""The relation of an inferred claim. Its subject is at one end of each of its premises."""


def is_ground(row: FactRow, ontology: Ontology) -> bool:
    """Whether a fact can be a premise: it was stated, and has no end, unless it is an event."""
    happened = row.status == "ended" and ontology.relation(row.relation).event
    return not row.inferred and (row.status == "open" or happened)


def observations_near(
    reader: Reader, rows: Iterable[FactRow | Support], *, history: bool = False
) -> list[Claim]:
    """The inferred claims that could have these facts among their premises."""
    ends = {end for row in rows for end in (row.subject_id, row.object_id) if is_entity(end)}
    found = reader.find(
        Claim, *({"subject_id": end, "relation": OBSERVATION} for end in ends), history=history
    )
    return [claim for claim in found if claim.premises]


def grounded(reader: Reader, ontology: Ontology, claims: list[Claim]) -> list[Claim]:
    rows = reader.find(FactRow, *({"id": premise} for claim in claims for premise in claim.premises))
    grounds = {row.id for row in rows if is_ground(row, ontology)}
    return [claim for claim in claims if grounds.issuperset(claim.premises)]


def lapsed(reader: Reader, ontology: Ontology, changed: Iterable[FactRow | Support]) -> list[Claim]:
    """The inferred claims that lost a premise when these facts changed."""
    near = observations_near(reader, changed)
    supported = set(grounded(reader, ontology, near))
    return [claim for claim in near if claim not in supported]
