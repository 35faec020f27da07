"""Checks the model's claims against the message, and turns those that pass into statements."""

import re

from graphmem.ingest.extractors.base import PROJECT, Alias, Context, Name, Reading, Statement
from graphmem.ingest.extractors.llm.answers import Answer, Kind, Proposal
from graphmem.ingest.extractors.llm.dating import date_claim
from graphmem.ingest.extractors.llm.matching import Span, has_wording, locate, retells
from graphmem.ingest.extractors.phrases import possible_names
from graphmem.model.names import MAX_NAME, MAX_RELATION, fold, relation_name
from graphmem.model.ontology import Ontology, Relation
from graphmem.model.records import ClaimKind
from graphmem.model.values import Message

QUALIFIERS = ("sibling", "parent", "child", "partner", "friend", "work", "pet")

_QUALIFIED = re.compile(rf"(.+) \(({'|'.join(QUALIFIERS)})\)")
_RELATION = re.compile(rf"\w[\w -]{{0,{MAX_RELATION - 1}}}")
_SPEAKER = ("i", "me", "我")
_NOT_NAMES = (
    "we",
    "us",
    "you",
    "he",
    "she",
    "it",
    "they",
    "them",
    "there",
    "我们",
    "你",
    "他",
    "她",
    "它",
    "他们",
)
_KINDS: dict[Kind, ClaimKind] = {
    "holds": "holds",
    "starts": "starts",
    "ends": "ends",
    "used_to": "holds",
    "never": "never",
    "cancelled": "never",
}


def verify(answer: Answer, message: Message, context: Context, ontology: Ontology) -> tuple[Reading, int]:
    """The reading, and how many claims were dropped."""
    verifier = _Verifier(answer, message, context, ontology)
    checked = [verifier.check(claim) for claim in answer.claims]
    kept = list(dict.fromkeys(filter(None, checked)))
    reading = Reading(
        statements=sorted((item for item in kept if isinstance(item, Statement)), key=lambda item: item.span),
        aliases=[item for item in kept if isinstance(item, Alias)],
        mentions=verifier.mentions(),
    )
    return reading, checked.count(None)


class _Verifier:
    def __init__(self, answer: Answer, message: Message, context: Context, ontology: Ontology) -> None:
        self.types = answer.types
        self.message = message
        self.context = context
        self.ontology = ontology

    def mentions(self) -> list[Name]:
        names = filter(None, map(self._name, self.types))
        found = [(span, name) for name in names if (span := locate(name.text, self.message.text))]
        return [name for _, name in sorted(found, key=lambda pair: pair[0])]

    def check(self, claim: Proposal) -> Statement | Alias | None:
        span = locate(claim.quote, self.message.text) or locate(claim.quote.rstrip(".。!"), self.message.text)
        if span is None or not _RELATION.fullmatch(claim.relation):
            return None
        relation = self.ontology.relation(relation_name(claim.relation))
        quote = self.message.text[slice(*span)]
        subject = self._name(claim.subject, relation.subject)
        if subject is None or not self._can_be_subject(subject, quote):
            return None
        if relation.name in ("nickname", "real_name"):
            named = claim.kind in ("holds", "starts") and locate(claim.object, quote)
            name = self._name(claim.object) if named else None
            return Alias(subject, name.text, preferred=relation.name == "real_name") if name else None
        return self._statement(claim, subject, relation, span)

    def _statement(self, claim: Proposal, subject: Name, relation: Relation, span: Span) -> Statement | None:
        target = self._object(claim.object, relation, span)
        if target is None and (claim.object or _KINDS[claim.kind] not in ("ends", "never")):
            return None
        dates = date_claim(claim, self.message, event=relation.event)
        if dates is None or target == subject:
            return None
        replaces = self._object(claim.replaces, relation, (0, len(self.message.text)), pointing=False)
        reason = locate(claim.reason, self.message.text)
        return Statement(
            subject=subject,
            relation=relation.name,
            object=target,
            span=span,
            kind="holds" if dates.past or (relation.event and claim.kind == "starts") else _KINDS[claim.kind],
            start=dates.start,
            end=dates.end,
            past=dates.past,
            alongside=claim.alongside,
            replaces=None if replaces == target else replaces,
            switches=claim.switches and replaces is None,
            corrects=claim.corrects,
            cancels=claim.kind == "cancelled",
            reason=self.message.text[slice(*reason)] if reason else None,
        )

    def _object(
        self, text: str, relation: Relation, span: Span, *, pointing: bool = True
    ) -> Name | str | None:
        quote = self.message.text[slice(*span)]
        if relation.event:
            return text.strip() if retells(text, quote) else None
        if relation.name == "has_rule" or relation.name not in self.ontology.relations:
            found = locate(text, quote)
            return quote[slice(*found)] if found else None
        name = self._name(text, relation.object)
        if name is None or name in (self.context.speaker, PROJECT) or self._is_in(name, quote):
            return name
        return name if pointing and self._is_pointed_at(name, quote) else None

    def _name(self, text: str, type: str | None = None) -> Name | None:
        type = type or self.types.get(text)
        text, qualifier = match.groups() if (match := _QUALIFIED.fullmatch(text)) else (text.strip(), None)
        folded = fold(text)
        if not folded or len(text) > MAX_NAME or (text.lower() in _NOT_NAMES and not text.isupper()):
            return None
        speaker = self.context.speaker
        if not qualifier and folded in (*_SPEAKER, fold(self.message.speaker), fold(speaker.text)):
            return speaker
        if folded in (fold(PROJECT.text), "项目"):
            return PROJECT
        return Name(text, type if type in self.ontology.entity_types else None, qualifier)

    def _can_be_subject(self, name: Name, quote: str) -> bool:
        """Chat drops its subjects, so the speaker, the project and all whom the message names will do."""
        if name in (self.context.speaker, PROJECT) or self._is_in(name, self.message.text):
            return True
        if self._is_pointed_at(name, quote):
            return True
        if not has_wording("belonging", quote) or (entity := self.context.entity(name.text)) is None:
            return False
        speaker = self.context.speaker
        ties = [*self.context.facts(speaker), *self.context.facts(speaker, as_object=True)]
        return any(_same(entity, end) for fact in ties if fact.holds for end in (fact.subject, fact.object))

    def _is_pointed_at(self, name: Name, quote: str) -> bool:
        recent = self.context.recent
        if has_wording("pointing", quote):
            texts = [self.message.text, *(f"{earlier.speaker}: {earlier.text}" for earlier in recent)]
            return any(self._is_in(name, text) for text in texts)
        if not recent:
            return False
        asked = recent[-1].text
        answers = has_wording("answering", quote) or asked.rstrip().endswith(("?", "？"))
        return answers and self._is_in(name, asked)

    def _is_in(self, name: Name, text: str) -> bool:
        """Under this name, or under another that its entity is known by."""
        if locate(name.text, text) or locate(fold(name.text), text):
            return True
        entity = self.context.entity(name.text)
        return entity is not None and any(
            _same(entity, self.context.entity(words)) for words in possible_names(text[:5000])
        )


def _same(entity: Name, other: Name | str | None) -> bool:
    return isinstance(other, Name) and other.id == entity.id
