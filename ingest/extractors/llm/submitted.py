"""Answers that the user's own agent hands in. It can mend a claim, so none is dropped without a word."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from graphmem.errors import InputError, LimitError
from graphmem.ingest.extractors.base import Context, Extractor, Reading
from graphmem.ingest.extractors.llm.answers import Answer, Named, Proposal, convert
from graphmem.ingest.extractors.llm.grounding import Grounds, unqualified
from graphmem.ingest.extractors.llm.matching import locate
from graphmem.ingest.extractors.llm.verification import verify
from graphmem.model.ontology import Ontology
from graphmem.model.values import Message

MOST_ITEMS = 1000
_LISTED_FAULTS = 20


class Replay:
    """Reads a message from its stored answer, and leaves those that have none to another extractor."""

    def __init__(self, answers: Mapping[str, Answer], others: Extractor, ontology: Ontology) -> None:
        self.name = others.name
        self._answers, self._others, self._ontology = answers, others, ontology

    def read(self, batch: Sequence[tuple[Message, Context]]) -> Iterator[Reading]:
        rest = [(message, context) for message, context in batch if message.id not in self._answers]
        others = iter(self._others.read(rest) if rest else ())
        for message, context in batch:
            answer = self._answers.get(message.id)
            yield next(others) if answer is None else verify(answer, message, context, self._ontology)[0]
        yield from others  # nothing is left, but this lets it close its threads


class Submission:
    """An answer about the `asked` messages. Reading them checks it, and `accept` gives the verdict."""

    name = "agent"

    def __init__(self, claims: object, entities: object, asked: Sequence[str], ontology: Ontology) -> None:
        self.answers = {one: Answer() for one in asked}
        self._asked, self._ontology = asked, ontology
        self._faults: list[tuple[str, int, str]] = []
        self._numbers: dict[int, int] = {}  # by identity, since two claims may be equal
        for number, item in enumerate(_items(claims, "claims"), 1):
            try:
                claim = convert(_with_known_fields(item, Proposal), Proposal)
                self._answer(claim.message).claims.append(claim)
                self._numbers[id(claim)] = number
            except ValueError as error:
                self._faults.append(("claim", number, str(error)[:300]))
        for number, item in enumerate(_items(entities, "entities"), 1):
            try:
                entity = convert(_with_known_fields(item, Named), Named)
                for message in entity.messages:
                    self._answer(message).types[entity.name] = entity.type
            except ValueError as error:
                self._faults.append(("entity", number, str(error)[:300]))

    def read(self, batch: Sequence[tuple[Message, Context]]) -> Iterator[Reading]:
        for message, context in batch:
            answer = self.answers[message.id]
            grounds = Grounds(answer, message, context)
            _clear_unsaid(answer, message, grounds)
            reading, dropped = verify(answer, message, context, self._ontology)
            dropped += [
                (claim, "`anchor` is not copied exactly from this or an earlier message")
                for claim in answer.claims
                if claim.anchor and not grounds.said_at(claim.anchor)
            ]
            self._faults += [("claim", self._numbers[id(claim)], cause) for claim, cause in dropped]
            yield reading

    def accept(self) -> dict[str, Answer]:
        """Each message's answer, or an error that lists all that is wrong."""
        if not self._faults:
            return self.answers
        faults = [f"{what} {number}: {cause}" for what, number, cause in sorted(self._faults)]
        if (more := len(faults) - _LISTED_FAULTS) > 0:
            faults[_LISTED_FAULTS:] = [f"and {more:,} more"]
        raise InputError(
            "nothing was stored. Mend these or leave them out, and send the whole answer again "
            f"(the first in a list is 1): {'; '.join(faults)}"
        )

    def _answer(self, number: int) -> Answer:
        if not 1 <= number <= len(self._asked):
            raise InputError(f"this batch's messages are numbered from 1 to {len(self._asked)}")
        return self.answers[self._asked[number - 1]]


def _items(given: object, what: str) -> Sequence[object]:
    if not isinstance(given, list | tuple):
        raise InputError(f"{what} must be a list, not {type(given).__name__}")
    if len(given) > MOST_ITEMS:
        raise LimitError(f"there are {len(given):,} {what}; the limit is {MOST_ITEMS:,}")
    return given


def _with_known_fields(item: object, kind: type[Struct]) -> dict[str, object]:
    """A `valid_from` that was ignored would cost the claim its date."""
    if not isinstance(item, Mapping):
        raise InputError("it must be an object")
    fields = kind.__struct_fields__
    if unknown := [name for name in item if name not in fields]:
        raise InputError(f"{ascii(unknown[0])[:40]} is not one of its fields ({', '.join(fields)})")
    return dict(item)


def _clear_unsaid(answer: Answer, message: Message, grounds: Grounds) -> None:
    """The check ignores such words. They must not be stored, since `forget` could not trace them."""
    for claim in answer.claims:
        if not locate(claim.reason, message.text):
            claim.reason = ""
        if not grounds.said_at(claim.lasting):
            claim.lasting = ""
        if not grounds.is_said_or_known(unqualified(claim.replaces)):
            claim.replaces = ""
    used = {name for claim in answer.claims for name in (claim.subject, claim.object, claim.replaces)}
    answer.types = {
        name: type
        for name, type in answer.types.items()
        if name in used or locate(unqualified(name), message.text)
    }
