"""Take away the names that only forgotten messages gave. The messages must be deleted first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from graphmem.ingest.entities.directory import Directory
from graphmem.ingest.maintenance.forgetting.wording import PLACEHOLDERS, belongs_to, occurs, words_of
from graphmem.model.names import fold, plain
from graphmem.model.records import AliasRow, Claim, EntityRow, FactRow, Mention, MessageRow
from graphmem.model.times import EARLIEST
from graphmem.stores import Reader, Writer


def about(entity_ids: Iterable[str]) -> list[dict[str, str]]:
    """Matches for the claims or the facts that have one of these entities at either end."""
    return [{end: one} for one in entity_ids for end in ("subject_id", "object_id")]


class Names:
    def __init__(
        self, writer: Writer, forgotten: Sequence[MessageRow], replies: Sequence[MessageRow]
    ) -> None:
        self._writer = writer
        self._ids = {row.id for row in forgotten}
        self._words = words_of(forgotten)
        self._replies = {row.id: words_of([row]) for row in replies}
        self._spoken = _messages_by_speaker(writer)
        self.reviewed: set[str] = set()
        self.dropped: dict[str, set[str]] = {}
        """For each entity that stays, the folded names that it lost."""
        self.nameless: set[str] = set()

    def review(self, mentioned: Iterable[str]) -> None:
        """Review every name that a forgotten message gave, and the qualifiers of the `mentioned` entities."""
        suspects: dict[str, list[AliasRow]] = defaultdict(list)
        possessive = []
        for alias in self._writer.scan(AliasRow, history=True):
            if alias.message_id in self._ids or self._is_borrowed(alias):
                suspects[alias.entity_id].append(alias)
            elif alias.message_id and ("'s " in alias.folded or "的" in alias.folded):
                possessive.append(alias)
        gone: set[str] = set()
        for entity in self._writer.find(EntityRow, *({"id": one} for one in {*suspects, *mentioned})):
            gone |= self._review(entity, suspects[entity.id], frozenset())
        # "My sister" is named after the speaker, in a message that may not have the speaker's name.
        possessive += self._writer.find(AliasRow, *({"entity_id": one} for one in suspects), history=True)
        owned = {alias.entity_id: alias for alias in possessive if belongs_to(alias.folded, gone)}
        for entity in self._writer.find(EntityRow, *({"id": one} for one in owned.keys() - self.nameless)):
            self._review(entity, [owned[entity.id]], frozenset(gone))

    def is_unused(self, entity_id: str) -> bool:
        count = self._writer.count
        return not (
            entity_id in self._spoken
            or count(Mention, entity_id=entity_id)
            or count(Claim, subject_id=entity_id)
            or count(Claim, object_id=entity_id)
        )

    def _is_borrowed(self, alias: AliasRow) -> bool:
        """Whether a reply took the name from the forgotten message."""
        reply = self._replies.get(alias.message_id or "")
        return reply is not None and not occurs(alias.folded, reply) and occurs(alias.folded, self._words)

    def _review(self, entity: EntityRow, suspects: list[AliasRow], owners: frozenset[str]) -> set[str]:
        """Returns the names that are gone."""
        writer, qualifier = self._writer, plain(entity.qualifier or "")
        self.reviewed.add(entity.id)
        candidates = {alias.folded for alias in suspects} - PLACEHOLDERS | {qualifier}
        in_doubt = {words for words in candidates if occurs(words, self._words) or belongs_to(words, owners)}
        if not in_doubt and not suspects:
            return set()
        mentions = writer.find(Mention, {"entity_id": entity.id}, history=True)
        claims = writer.find(Claim, *about([entity.id]), history=True)
        uses: list[Mention | Claim] = [*mentions, *claims]
        linked = sorted(filter(None, {use.message_id for use in uses} | {*self._spoken.get(entity.id, ())}))
        unsaid = _not_said_in(writer, linked, in_doubt)
        given_by_user = any(claim.origin == "exact" for claim in claims)
        kept = self._keep(entity, suspects, unsaid, given_by_user=given_by_user)
        writer.delete(suspects)
        writer.put(_reattributed(kept, uses, linked[0] if linked else None))
        lost = {alias.folded for alias in suspects} - {alias.folded for alias in kept} - PLACEHOLDERS
        if qualifier in unsaid:
            entity = replace(entity, qualifier=None)
        self._rename(entity, lost, mentions)
        return lost

    def _keep(
        self, entity: EntityRow, suspects: list[AliasRow], unsaid: set[str], *, given_by_user: bool
    ) -> list[AliasRow]:
        kept = [alias for alias in suspects if alias.folded not in unsaid and not self._hand_back(alias)]
        aliases = self._writer.find(AliasRow, {"entity_id": entity.id}, history=True)
        if any(not alias.partial for alias in (*kept, *set(aliases) - set(suspects))):
            return kept
        if kept:  # only "Sam" is left of "Sam Altman"
            return [replace(alias, partial=False, name=alias.name.title()) for alias in kept]
        whole = sorted((alias for alias in suspects if not alias.partial), key=lambda a: a.recorded_from)
        return whole[:1] if given_by_user else []

    def _hand_back(self, alias: AliasRow) -> bool:
        """If the message took "the project" from another entity, give it back."""
        if alias.folded not in PLACEHOLDERS or alias.message_id not in self._ids:
            return False
        holders = self._writer.find(AliasRow, {"folded": alias.folded}, history=True)
        earlier = [
            one
            for one in holders
            if one.recorded_to == alias.recorded_from and one.message_id != alias.message_id
        ]
        self._writer.put(replace(one, recorded_to=alias.recorded_to) for one in earlier)
        return bool(earlier)

    def _rename(self, entity: EntityRow, lost: set[str], mentions: list[Mention]) -> None:
        writer = self._writer
        aliases = writer.find(AliasRow, {"entity_id": entity.id}, history=True)
        whole = sorted((a for a in aliases if not a.partial), key=lambda a: (a.recorded_from, a.folded))
        if not whole:
            self.nameless.add(entity.id)
            return
        if fold(entity.name) in lost:
            rows = writer.find(FactRow, *about([entity.id]), history=True)
            shown = [
                (row.recorded_from, row.subject if row.subject_id == entity.id else row.object)
                for row in rows
            ]
            earlier = [one for one in shown if fold(one[1]) not in lost]
            entity = replace(entity, name=max(earlier)[1] if earlier else whole[0].name)
        if lost:
            self.dropped.setdefault(entity.id, set()).update(lost)
        writer.put([replace(entity, recorded_from=max(entity.recorded_from, whole[0].recorded_from))])
        writer.put(replace(mention, name=entity.name) for mention in mentions if fold(mention.name) in lost)


def _reattributed(
    aliases: list[AliasRow], uses: list[Mention | Claim], message_id: str | None
) -> list[AliasRow]:
    """Aliases that stay, credited to a remaining message and dated from their first remaining use."""
    first_used = min((use.recorded_from for use in uses), default=EARLIEST)
    return [
        replace(
            alias,
            message_id=message_id,
            recorded_from=max(alias.recorded_from, min(first_used, alias.recorded_to or first_used)),
        )
        for alias in aliases
    ]


def _messages_by_speaker(reader: Reader) -> dict[str, list[str]]:
    by_name: dict[str, list[str]] = defaultdict(list)
    for row in reader.scan(MessageRow):
        by_name[row.speaker].append(row.id)
    directory = Directory(reader)
    by_entity: dict[str, list[str]] = defaultdict(list)
    for name, ids in by_name.items():
        by_entity[directory.speaker(name, ids[0]).id] += ids
    return dict(by_entity)


def _not_said_in(reader: Reader, message_ids: Iterable[str], words: set[str]) -> set[str]:
    ids = iter(message_ids)
    while words and (batch := list(islice(ids, 200))):
        text = words_of(reader.find(MessageRow, *({"id": one} for one in batch)))
        words = {one for one in words if not occurs(one, text)}
    return words
