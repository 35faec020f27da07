"""Propose and judge: what a message says, as a function of its words and of the turns before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.local import heads, wordings
from graphmem.ingest.extractors.local.judge import Verdict, hypothesis
from graphmem.ingest.extractors.local.network import Network
from graphmem.ingest.extractors.local.passages import (
    QUESTION_TOKENS,
    Passage,
    TokenWindow,
    context_of,
    last_question,
    passages,
)
from graphmem.ingest.extractors.local.tagger import Candidate, Tagger, overlap, softmax
from graphmem.model.ontology import Ontology
from graphmem.model.records import is_sure
from graphmem.model.values import Message

WORTH_KEEPING = 0.3
"""A claim less likely than this is dropped, and not even listed for review."""
_DOUBT_OF_A_NAME = 0.1
_AROUND_A_NAME = " \"'“”‘’.,!?:;()，。！？"
_REPLY_TOKENS = 10
_REPLY_BOOST = 20
_PAUSE = timedelta(hours=12)


@dataclass(frozen=True)
class Finding:
    candidate: Candidate
    verdict: Verdict
    tagger: Tagger
    """Of the passage in which it was found."""

    @property
    def place(self) -> tuple[int, int]:
        """The characters of its object in the message. Empty if the object is not there."""
        return self.tagger.window.characters(self.candidate.anchor)

    @property
    def names_object(self) -> bool:
        return self.place[0] < self.place[1]

    @property
    def start_token(self) -> int | None:
        """The token that dates its start, if one does."""
        column = int(self.tagger.pointed("from", self.candidate.anchor).argmax())
        return column - len(heads.UNNAMED) if column >= len(heads.UNNAMED) else None


def find(
    network: Network, ontology: Ontology, message: Message, own: Sequence[Passage], before: Sequence[Message]
) -> Iterator[Finding]:
    for passage, (promised, context) in zip(own, promises(network, message, own, before), strict=True):
        worded = wordings.found_in(passage, ontology, network.language)
        if not worded and promised < network.calibration.worth_study:
            continue  # most chat stops here, having cost only the lower layers
        found = list(_judged(network, ontology, [*context, passage], worded, promised))
        # Talk from days ago can drown a plain statement, so what opens a sitting is also read alone.
        if context and context[-1].sitting != passage.sitting:
            found = _filled_in(found, list(_judged(network, ontology, [passage], worded, promised)))
        yield from found


def promises(
    network: Network, message: Message, own: Sequence[Passage], before: Sequence[Message]
) -> Iterator[tuple[float, list[Passage]]]:
    """Each passage's promise of a claim, and its context."""
    for index, passage in enumerate(own):
        context = context_of(_earlier(network, message, own[:index], before))
        yield promise(network, passage, context), context


def _judged(
    network: Network,
    ontology: Ontology,
    parts: Sequence[Passage],
    worded: Sequence[wordings.Worded],
    promised: float,
) -> Iterator[Finding]:
    """The findings of the last passage."""
    language, study = network.language, network.study(TokenWindow(parts))
    tagger = Tagger(study.window, len(parts) - 1, study.tags)
    tagged = tagger.candidates()
    proposed = {
        one: ontology.phrase(one.relation, language.code) for one in tagged if one.relation != "other"
    }
    proposed |= wordings.candidates(tagger, tagged, worded, ontology, language, promised)
    if not proposed:
        return
    sentences = [hypothesis(*pair, language, network.vocabulary) for pair in proposed.items()]
    for candidate, logits in zip(proposed, network.judge(study, list(proposed), sentences), strict=True):
        verdict = Verdict.read(candidate, logits, network.calibration.weights)
        if verdict.confidence >= WORTH_KEEPING:
            yield Finding(candidate, verdict, tagger)


def _filled_in(found: Sequence[Finding], alone: Sequence[Finding]) -> list[Finding]:
    """Add the sure findings of a reading alone, about words of which the reading in context is not sure."""
    sure = [one for one in found if is_sure(one.verdict.confidence)]
    # Where the object is in the earlier turns, a reading without them can only guess at it.
    elsewhere = {one.candidate.relation for one in sure if not one.names_object}
    added = [
        one
        for one in alone
        if is_sure(one.verdict.confidence) and one.names_object and one.candidate.relation not in elsewhere
        if not any(overlap(one.place, other.place) for other in sure)
    ]
    return [one for one in found if not any(overlap(one.place, new.place) for new in added)] + added


def promise(network: Network, passage: Passage, context: Sequence[Passage]) -> float:
    """How likely the passage is to make a claim. "Yes" promises little, unless a question came before."""
    own = network.skim(passage.ids).promise
    is_reply = len(passage.ids) <= _REPLY_TOKENS and context and last_question(context[-1].text)
    return own * _REPLY_BOOST if is_reply else own


def _earlier(
    network: Network, message: Message, own: Sequence[Passage], before: Sequence[Message]
) -> Iterator[Passage]:
    """The passages before one of the message's, nearest first."""
    yield from reversed(own)
    sitting, later = 0, message
    for turn in reversed(before):
        sitting += turn.session != later.session or later.time - turn.time > _PAUSE
        later, by_person = turn, turn.role == "user"
        text = turn.text if by_person else last_question(turn.text)
        for passage in reversed(list(passages(text, network.vocabulary, turn.speaker, sitting))):
            yield passage if by_person else passage.tail(QUESTION_TOKENS)


def names_in(network: Network, passage: Passage) -> Iterator[Name]:
    """The passage's proper names, whether or not it makes a claim about them."""
    window, logits = TokenWindow([passage]), network.skim(passage.ids).names
    tags, reached = logits.argmax(axis=1), 1
    for low in map(int, np.flatnonzero(tags > 1)):
        if low < reached or window.inside_word(low) or softmax(logits[low])[0] > _DOUBT_OF_A_NAME:
            continue
        reached = low + 1
        while reached < len(tags) and (tags[reached] == 1 or window.inside_word(reached)):
            reached += 1
        if len(text := window.text((low, reached)).strip(_AROUND_A_NAME)) > 1:
            yield Name(text, heads.NAME_TYPES[tags[low] - 2])
