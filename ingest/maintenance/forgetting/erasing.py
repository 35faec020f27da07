"""Erase a target, and all that came from it, in one write."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from graphmem.ingest.facts import inferences, storing
from graphmem.ingest.maintenance.consolidation import journal
from graphmem.ingest.maintenance.forgetting import SAMPLE, Erasure, answers
from graphmem.ingest.maintenance.forgetting.history import Rewritten, rewrite
from graphmem.ingest.maintenance.forgetting.leftovers import leftovers
from graphmem.ingest.maintenance.forgetting.names import Names, about
from graphmem.ingest.maintenance.forgetting.replaying import Row
from graphmem.ingest.maintenance.forgetting.targets import Target
from graphmem.ingest.maintenance.forgetting.wording import Spellings, occurs, words_of
from graphmem.ingest.pipeline import queue, turns
from graphmem.ingest.pipeline.intake import tombstone
from graphmem.model.names import fold, is_entity, plain
from graphmem.model.notes import NOTE, PAST_NOTE, PIN, pinned_edge
from graphmem.model.ontology import Ontology
from graphmem.model.records import (
    LLM_CACHE,
    AliasRow,
    Claim,
    EntityRow,
    FactRow,
    Item,
    Job,
    Mention,
    MessageRow,
    Support,
    Vector,
)
from graphmem.model.statements import STATEMENTS
from graphmem.model.values import Message
from graphmem.replay import Entry, seed, tied_claims
from graphmem.resolver import Ties
from graphmem.stores import Writer
from graphmem.stores.base import Range

_SHORTEST_DISTINCTIVE_VALUE = 4
_POSSESSIVE = re.compile("'s |的")


class Outcome(NamedTuple):
    erasure: Erasure
    unindexed: list[FactRow]
    """Facts that need a new vector."""
    unread: list[MessageRow]
    """Messages that stay, but were understood through the erased ones. They are queued."""


class Eraser:
    """With `reread`, which costs no tokens, all that was read beside an erased message is read again."""

    def __init__(self, writer: Writer, ontology: Ontology, target: Target, *, reread: bool) -> None:
        self._writer, self._ontology, self._target, self._reread = writer, ontology, target, reread
        self._claims: set[Claim] = set()
        self._mentions: set[Mention] = set()

    def run(self) -> Outcome:
        writer, target = self._writer, self._target
        replies = self._replies()
        self._erase_messages()
        self._erase_uses(target.entity_ids)
        self._erase(target.claims)
        names = Names(writer, target.messages, replies)
        names.review(self._touched())
        before = self._linked_messages()
        self._erase_uses(names.nameless)
        self._erase([*self._borrowing_claims(replies), *self._borrowed_subjects()])
        unread = self._queue_again(self._linked_messages() - before, replies)

        rows = self._rewrite(names)
        # Entities go last: in Neo4j, the edges of their facts are found through them.
        unused = {one for one in self._touched() | names.reviewed if names.is_unused(one)}
        entities = self._erase_entities(target.entity_ids | names.nameless | unused)
        facts, unindexed = self._erase_vectors(rows)
        self._erase_items({entity.id for entity in entities} | {claim.id for claim in self._claims})
        shortened = self._strike_answers(names, entities)
        entries = self._erase_notes()
        writer.invalidate()
        messages = sorted(target.messages, key=lambda row: (row.time, row.position))
        erasure = Erasure(
            messages=len(messages),
            claims=len({claim.id for claim in self._claims}),
            facts=len(facts),
            entities=len(entities),
            note_entries=entries,
            warnings=(*leftovers(writer, target.sought), *answers.warnings(shortened)),
            sample_messages=tuple(Message._from_row(row, writer.scope) for row in messages[:SAMPLE]),
            sample_facts=tuple(Entry(row, []).fact(writer.scope) for row in facts[:SAMPLE]),
            sample_entities=tuple(sorted(entity.name for entity in entities)[:SAMPLE]),
        )
        return Outcome(erasure, unindexed, list({row.id: row for row in unread + shortened}.values()))

    def _erase(self, claims: Iterable[Claim] = (), mentions: Iterable[Mention] = ()) -> None:
        new_claims, new_mentions = set(claims), set(mentions)
        self._claims |= new_claims
        self._mentions |= new_mentions
        self._writer.delete([*new_claims, *new_mentions])

    def _erase_messages(self) -> None:
        writer, rows = self._writer, self._target.messages
        matches = [{"message_id": row.id} for row in rows]
        self._erase(writer.find(Claim, *matches, history=True), writer.find(Mention, *matches, history=True))
        vectors = (Vector(kind, row.id, b"") for row in rows for kind in ("message", STATEMENTS))
        writer.delete([*rows, *writer.find(Job, *matches), *vectors])
        writer.put(tombstone(row.id) for row in rows)

    def _erase_uses(self, ids: set[str]) -> None:
        writer = self._writer
        mentions = writer.find(Mention, *({"entity_id": one} for one in ids), history=True)
        beside = writer.find(Claim, *({"message_id": m.message_id} for m in mentions), history=True)
        replacing = [claim for claim in beside if claim.replaces in ids]
        self._erase([*writer.find(Claim, *about(ids), history=True), *replacing], mentions)

    def _touched(self) -> set[str]:
        ends = {end for c in self._claims for end in (c.subject_id, c.object_id, c.replaces or "")}
        return set(filter(is_entity, ends)) | {mention.entity_id for mention in self._mentions}

    def _linked_messages(self) -> set[str]:
        uses: list[Claim | Mention] = [*self._claims, *self._mentions]
        return {use.message_id for use in uses if use.message_id and use.recorded_to is None}

    def _replies(self) -> list[MessageRow]:
        """The messages that may have taken words from a forgotten one: "Still a nurse?" "Yes"."""
        found = {row.id: row for row in turns.followers(self._writer, self._target.messages)}
        for row in self._target.messages:
            after = self._writer.page(
                MessageRow, Range("position", row.position + 1, limit=turns.TURNS), session=row.session
            )
            found |= {reply.id: reply for reply in after}
        forgotten = {row.id for row in self._target.messages}
        return [reply for reply in found.values() if reply.id not in forgotten]

    def _queue_again(self, unlinked: set[str], replies: list[MessageRow]) -> list[MessageRow]:
        rows = self._writer.find(MessageRow, *({"id": one} for one in unlinked))
        self._writer.put(Job(row.id, row.position) for row in rows)
        queued = {job.message_id for job in queue.reread(self._writer, replies if self._reread else [], None)}
        return rows + [row for row in replies if row.id in queued]

    def _borrowing_claims(self, replies: list[MessageRow]) -> list[Claim]:
        """Other messages' claims of a value that only the forgotten ones spelled out."""
        suspects = self._claims_of_forgotten_values(replies)
        own = self._writer.find(MessageRow, *({"id": c.message_id} for c in suspects if c.message_id))
        left = "\n".join([words_of(own), *(plain(c.value or "") for c in suspects if c.message_id is None)])
        return [claim for claim in suspects if not occurs(plain(claim.value or ""), left)]

    def _claims_of_forgotten_values(self, replies: list[MessageRow]) -> list[Claim]:
        """The remaining claims, near the erased ones, whose value occurs in a forgotten message."""
        writer = self._writer
        answers = writer.find(Claim, *({"message_id": row.id} for row in replies), history=True)
        valued = [claim for claim in (*answers, *self._claims) if claim.value is not None]
        near, _ = tied_claims(writer, Ties(self._ontology), map(seed, valued), history=True)
        text = words_of(self._target.messages)
        values = {plain(c.value) for c in near if c.value and len(c.value) >= _SHORTEST_DISTINCTIVE_VALUE}
        values = {value for value in values if occurs(value, text)}
        return [claim for claim in near if plain(claim.value or "") in values]

    def _borrowed_subjects(self) -> list[Claim]:
        """Unsure claims about "Ana" or "Ana's dog", which is no entity, that took the name from elsewhere."""
        writer, text = self._writer, words_of(self._target.messages)
        unlinked = writer.find(Claim, {"subject_id": ""}, history=True)
        names = {claim: _POSSESSIVE.split(plain(claim.subject or ""))[0] for claim in unlinked}
        suspects = [claim for claim, name in names.items() if occurs(name, text)]
        rows = writer.find(MessageRow, *({"id": claim.message_id} for claim in suspects if claim.message_id))
        own = {row.id: words_of([row]) for row in rows}
        return [claim for claim in suspects if not occurs(names[claim], own.get(claim.message_id or "", ""))]

    def _rewrite(self, names: Names) -> Rewritten:
        writer, ontology = self._writer, self._ontology
        misnamed = [
            row
            for row in writer.find(FactRow, *about(names.dropped), history=True)
            if fold(row.subject) in names.dropped.get(row.subject_id, ())
            or fold(row.object) in names.dropped.get(row.object_id, ())
        ]
        stand_ins = [
            Claim("", row.subject_id, row.relation, row.object_id, "holds", writer.now, row.recorded_from)
            for row in misnamed
        ]
        first = rewrite(writer, ontology, [*self._claims, *stand_ins], names.dropped)
        second = rewrite(writer, ontology, self._revise_observations(first, misnamed), names.dropped)
        storing.record(writer, ontology, withdrawn=inferences.lapsed(writer, ontology, first.before))
        return Rewritten(first.before | second.before, first.after - second.before | second.after)

    def _revise_observations(self, rows: Rewritten, misnamed: list[FactRow]) -> list[Claim]:
        """Erase the observations that rest on erased facts, and revive those that an erased claim ended."""
        erased = {claim.id for claim in self._claims}
        tainted = {row.fact_id for row in rows.before if isinstance(row, Support) and row.claim_id in erased}
        tainted |= {row.id for row in misnamed} | _facts(rows.before).keys() - _facts(rows.after).keys()
        near = inferences.observations_near(self._writer, rows.before, history=True)
        drawn = [claim for claim in near if not tainted.isdisjoint(claim.premises)]
        writes = {claim.recorded_from for claim in self._claims}
        lapsed = [claim for claim in near if claim.recorded_to in writes and claim not in drawn]
        revived = [
            replace(c, recorded_to=None) for c in inferences.grounded(self._writer, self._ontology, lapsed)
        ]
        self._erase(drawn)
        self._writer.put(revived)
        return drawn + revived

    def _erase_entities(self, ids: set[str]) -> list[EntityRow]:
        writer = self._writer
        entities = writer.find(EntityRow, *({"id": one} for one in ids))
        writer.delete([*entities, *writer.find(AliasRow, *({"entity_id": one} for one in ids), history=True)])
        return entities

    def _erase_vectors(self, rows: Rewritten) -> tuple[list[FactRow], list[FactRow]]:
        """Returns the facts that are gone, and those that are new or worded anew."""
        before, after = _facts(rows.before), _facts(rows.after)
        wordings = {(r.id, r.subject, r.object) for r in rows.after if isinstance(r, FactRow)}
        stale = {
            r.id
            for r in rows.before
            if isinstance(r, FactRow) and (r.id, r.subject, r.object) not in wordings
        }
        self._writer.delete(Vector("fact", one, b"") for one in stale)
        fresh = [row for row in after.values() if row.id in stale or row.id not in before]
        # A fact whose first claim went lives on under another id.
        renumbered = {
            (row.subject_id, row.relation, row.object_id) for row in after.values() if row.id not in before
        }
        gone = [
            row
            for row in before.values()
            if row.id not in after and (row.subject_id, row.relation, row.object_id) not in renumbered
        ]
        return sorted(gone, key=lambda row: (row.subject, row.relation, row.object)), fresh

    def _erase_items(self, ids: set[str]) -> None:
        writer = self._writer
        pins = writer.find(Item, {"kind": PIN})
        writer.delete(pin for pin in pins if not writer.count(FactRow, **pinned_edge(pin)))
        if self._target.note is None:  # an answer about one message may quote those around it
            writer.delete(writer.find(Item, {"kind": LLM_CACHE}))
        journal.strike(writer, ids)

    def _strike_answers(self, names: Names, entities: list[EntityRow]) -> list[MessageRow]:
        gone = self._target.names.union(*names.dropped.values(), (fold(one.name) for one in entities))
        return answers.strike(self._writer, self._target.messages, gone)

    def _erase_notes(self) -> int:
        writer, target, erased = self._writer, self._target, set()
        if not target.names and target.note is None:
            return 0
        names = Spellings(target.names)
        for item in writer.find(Item, {"kind": NOTE}, {"kind": PAST_NOTE}):
            entries = item.body["entries"]
            if item.name == target.note or names.named_in(item.name.title()):
                erased |= set(entries)
                writer.delete([item])
            elif naming := {entry for entry in entries if names.named_in(entry)}:
                erased |= naming
                left = [entry for entry in entries if entry not in naming]
                writer.put([replace(item, body=item.body | {"entries": left})])
        return len(erased)


def _facts(rows: Iterable[Row]) -> dict[str, FactRow]:
    """The last version of each."""
    return {
        row.id: row for row in sorted(rows, key=lambda row: row.recorded_from) if isinstance(row, FactRow)
    }
