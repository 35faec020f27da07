"""Take what was forgotten out of an agent's stored answers about the messages that stay."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from graphmem.ingest.extractors.llm.answers import Answer, Proposal
from graphmem.ingest.extractors.llm.grounding import unqualified
from graphmem.ingest.extractors.llm.verification import is_pronoun
from graphmem.ingest.maintenance.forgetting.wording import PLACEHOLDERS, occurs, words_of
from graphmem.ingest.pipeline import readings
from graphmem.model.names import fold, plain
from graphmem.model.records import MODEL_READING, AliasRow, Item, Job, MessageRow
from graphmem.stores import Writer


def strike(writer: Writer, messages: Sequence[MessageRow], names: Iterable[str]) -> list[MessageRow]:
    """Once the messages and the folded names are erased. Returns the messages that lost a claim, queued."""
    writer.delete(readings.find(writer, (row.id for row in messages)))
    stored = {one.name: readings.decode(one) for one in writer.find(Item, {"kind": MODEL_READING})}
    answers = {one: reading.answer for one, reading in stored.items() if reading.answer}
    if not answers:
        return []
    forgotten, shortened = _Forgotten(writer, messages, names), []
    for row in writer.find(MessageRow, *({"id": one} for one in answers)):
        answer = answers[row.id]
        left = forgotten.taken_from(answer, words_of([row]))
        lost = len(left.claims) < len(answer.claims)
        if left != answer:
            writer.put([readings.item(row.id, readings.ModelReading(left, lost or stored[row.id].partial))])
        if lost:
            shortened.append(row)
    writer.put(Job(row.id, row.position, again=True) for row in shortened)
    return shortened


def warnings(shortened: Sequence[MessageRow]) -> list[str]:
    cause = "messages that lose a claim which an agent drew from this, and wait to be read again"
    return [f"{cause}: {len(shortened):,}"] if shortened else []


class _Forgotten:
    def __init__(self, writer: Writer, messages: Sequence[MessageRow], names: Iterable[str]) -> None:
        self._writer, self._text, self._names = writer, words_of(messages), set(names) - PLACEHOLDERS
        self._times = {row.time for row in messages}
        self._verdicts: dict[str, bool] = {}

    def taken_from(self, answer: Answer, own: str) -> Answer:
        """What is left of the answer. `own` is the words of its message, which stay whatever they are."""

        def stays(words: str) -> bool:
            words = unqualified(words)
            return not words or is_pronoun(words) or occurs(plain(words), own) or not self._has(words)

        return Answer(
            claims=[claim for claim in answer.claims if all(map(stays, _borrowable(claim)))],
            types={name: type for name, type in answer.types.items() if stays(name)},
            earlier={w: time for w, time in answer.earlier.items() if stays(w) and not self._said(w, time)},
        )

    def _said(self, words: str, time: datetime) -> bool:
        return time in self._times and occurs(plain(words), self._text)

    def _has(self, words: str) -> bool:
        """A name that the scope still knows is not forgotten."""
        if words not in self._verdicts:
            folded = fold(words)
            erased = occurs(plain(words), self._text) or any(occurs(one, folded) for one in self._names)
            self._verdicts[words] = erased and not self._writer.find(AliasRow, {"folded": folded})
        return self._verdicts[words]


def _borrowable(claim: Proposal) -> tuple[str, ...]:
    return claim.subject, claim.object, claim.replaces, claim.when, claim.until, claim.lasting, claim.anchor
