"""Move what was said from one entity to another. The old rows are closed, so past answers stand."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from graphmem.ingest.facts import storing
from graphmem.model.notes import PIN, pin_item, pinned_edge
from graphmem.model.ontology import Ontology
from graphmem.model.records import AliasRow, Claim, FactRow, Item, Mention
from graphmem.resolver import Ties
from graphmem.stores import Reader, Writer


def claims_about(reader: Reader, entity_id: str, *, history: bool = False) -> list[Claim]:
    """Those that have it as subject, as object or as the value replaced."""
    mentions = reader.find(Mention, {"entity_id": entity_id}, history=history)
    ends = [{"subject_id": entity_id}, {"object_id": entity_id}]
    found = reader.find(Claim, *ends, *({"message_id": m.message_id} for m in mentions), history=history)
    return [claim for claim in found if entity_id in (claim.subject_id, claim.object_id, claim.replaces)]


class Move:
    def __init__(self, writer: Writer, ontology: Ontology, source: str, target: str) -> None:
        self._writer, self._ontology, self._source, self._target = writer, ontology, source, target

    def aliases(self, aliases: Iterable[AliasRow]) -> None:
        """Give the target these names, unless it has them. The caller closes those that the source loses."""
        writer = self._writer
        has = {(a.folded, a.partial) for a in writer.find(AliasRow, {"entity_id": self._target})}
        writer.put(
            replace(alias, entity_id=self._target, recorded_from=writer.now, recorded_to=None)
            for alias in sorted(aliases, key=lambda alias: not alias.partial)
            if not {(alias.folded, False), (alias.folded, alias.partial)} & has
        )

    def mentions(self, of_source: Sequence[Mention], by_source: Sequence[Mention] = ()) -> None:
        """Move mentions of the source, and those that it made. Pinned, they outlast a new extraction."""
        writer, target = self._writer, self._target
        named, spoken = set(of_source), set(by_source)
        already = writer.find(Mention, *({"message_id": m.message_id, "entity_id": target} for m in named))
        taken = {mention.message_id for mention in already}
        moved = [
            replace(
                mention,
                entity_id=target if mention in named else mention.entity_id,
                speaker_id=target if mention in spoken else mention.speaker_id,
                pinned=mention.pinned or mention in named,
                recorded_from=writer.now,
            )
            for mention in named | spoken
            if mention not in named or mention.message_id not in taken
        ]
        storing.retire(writer, list(named | spoken), [m for m in moved if m.entity_id != m.speaker_id])

    def claims(self, claims: Sequence[Claim], restored: Sequence[Claim] = ()) -> storing.Difference:
        """Inferences are dropped, as their premises become other facts. So are claims between the two."""
        writer, ties = self._writer, Ties(self._ontology)
        moved = {old: self._moved(old) for old in claims if old.origin != "inferred"}
        moved = {old: new for old, new in moved.items() if new.subject_id != new.object_id}
        added = [*moved.values(), *(replace(claim, recorded_to=None) for claim in restored)]
        difference = storing.record(writer, self._ontology, added, withdrawn=claims)
        pins = {pin.name: pin for pin in writer.find(Item, {"kind": PIN})}
        for old, new in moved.items():
            if pin := pins.get(pin_item(*ties.edge(old)).name):
                writer.put([pin_item(*ties.edge(new))])
                writer.delete([] if writer.find(FactRow, pinned_edge(pin)) else [pin])
        writer.invalidate()
        return difference

    def _moved(self, claim: Claim) -> Claim:
        ends = ("subject_id", "object_id", "replaces")
        return replace(claim, **{end: self._target for end in ends if getattr(claim, end) == self._source})
