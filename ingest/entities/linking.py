"""Turn an extractor's reading of a message into claims and mentions, by resolving its names."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC

from graphmem.errors import InputError
from graphmem.ingest.entities.directory import Directory
from graphmem.ingest.extractors.base import Name, Reading, Statement
from graphmem.model.names import MAX_VALUE, checked_name, digest, fold, relation_name, value_id
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, Mention, MessageRow, is_sure
from graphmem.model.times import EARLIEST, Window, utc_time

_MAX_QUOTE = 2000


class Linker:
    """Links one message. `recent` entities were just mentioned; `pinned` names the user has settled."""

    def __init__(
        self,
        directory: Directory,
        ontology: Ontology,
        row: MessageRow,
        recent: Sequence[str],
        pinned: Mapping[str, str],
    ) -> None:
        self._directory, self._ontology, self._row, self._pinned = directory, ontology, row, pinned
        self._speaker = directory.speaker(row.speaker, row.id).id
        self._recent = [one for one in recent if one != self._speaker]
        self._mentions: dict[str, Mention] = {}

    def link(self, reading: Reading) -> tuple[list[Claim], list[Mention]]:
        """Whatever in the reading cannot be stored, such as an endless name, is left out."""
        speaks, claims = self._row.speaks, {}
        for alias in (one for one in reading.aliases if speaks and is_sure(one.confidence)):
            with suppress(InputError):
                called, other = self._checked(alias.entity), checked_name(alias.name.strip(), "a name")
                self._directory.learn_alias(called, other, self._row.id, preferred=alias.preferred)
        typed = {fold(name.text): name for one in reading.statements for name in self._names(one)}
        for mention in reading.mentions:
            with suppress(InputError):  # a statement knows more of a name than the mention does
                name = mention if mention.qualifier or mention.id else typed.get(fold(mention.text), mention)
                if speaks or self._directory.find(self._checked(name)):
                    self._identify(name)
        for statement in reading.statements if speaks else ():
            with suppress(InputError):
                claim = self._claim(statement)
                claims[claim.id] = claim
        return list(claims.values()), list(self._mentions.values())

    def _names(self, statement: Statement) -> list[Name]:
        """The statement's entities, typed by the relation where the text did not type them."""
        relation = self._ontology.relation(statement.relation)
        ends = (statement.subject, relation.subject), (statement.object, relation.object)
        return [replace(name, type=name.type or kind) for name, kind in ends if isinstance(name, Name)]

    def _checked(self, name: Name) -> Name:
        return replace(name, text=checked_name(" ".join(name.text.split()), "a name"))

    def _identify(self, name: Name) -> str:
        name, row = self._checked(name), self._row
        pinned = self._pinned.get(fold(name.text))
        entity = self._directory.resolve(replace(name, id=pinned or name.id), row.id, self._recent)
        if entity.id != self._speaker and entity.id not in self._mentions:
            self._recent.append(entity.id)
            self._mentions[entity.id] = Mention(
                message_id=row.id,
                entity_id=entity.id,
                name=name.text,
                speaker_id=self._speaker,
                time=row.time.astimezone(UTC),
                order=len(self._mentions),
                recorded_from=EARLIEST,
                pinned=bool(pinned),
            )
        return entity.id

    def _object_id(self, target: Name | str | None, kind: str | None) -> str:
        if isinstance(target, Name):
            if kind == "place" and target.type in ("person", "animal"):  # a namesake
                target = Name(target.text)
            return self._identify(replace(target, type=target.type or kind))
        return "" if target is None else value_id(checked_name(target, "a value", MAX_VALUE))

    def _claim(self, statement: Statement) -> Claim:
        row, target = self._row, statement.object
        relation = self._ontology.relation(relation_name(statement.relation))
        start, end = _in_utc(statement.start), _in_utc(statement.end)
        if start and end and end.end < start.start:
            raise InputError("it ends before it starts")
        if target is None and statement.kind in ("holds", "starts"):
            raise InputError("it has no object")
        subject_id = self._object_id(statement.subject, relation.subject)
        object_id = self._object_id(target, relation.object)
        # Nothing leads from an event to a claim that replaces it, so a later write would not find that.
        replaces = None if relation.event else self._object_id(statement.replaces, relation.object) or None
        if subject_id == object_id:
            raise InputError("it relates an entity to itself")
        words = target.text if isinstance(target, Name) else target or ""
        low, high = statement.span
        return Claim(
            id="c"
            + digest(
                row.id,
                low,
                fold(statement.subject.text),
                relation.name,
                fold(words),
                statement.kind,
                start,
                end,
            ),
            subject_id=subject_id,
            relation=relation.name,
            object_id=object_id,
            kind=statement.kind,
            said_at=row.time.astimezone(UTC),
            recorded_from=EARLIEST,
            value=target if isinstance(target, str) else None,
            start=start,
            end=end,
            past=statement.past,
            alongside=statement.alongside,
            replaces=replaces,
            switches=statement.switches,
            corrects=statement.corrects,
            cancels=statement.cancels,
            category=self._ontology.category(words) or statement.category or relation.category,
            reason=checked_name(statement.reason[:_MAX_QUOTE], "a reason") if statement.reason else None,
            message_id=row.id,
            speaker=row.speaker,
            session=row.session,
            position=row.position,
            offset=low,
            quote=row.text[low:high][:_MAX_QUOTE].strip(),
            confidence=statement.confidence,
            level=statement.level,
        )


def _in_utc(window: Window | None) -> Window | None:
    return window and Window(utc_time(window.start), utc_time(window.end), window.precision)
