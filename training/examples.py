"""Turn labelled conversations into windows of tokens, with the right answers for each passage."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from graphmem.ingest.extractors.local.passages import (
    CONTEXT_TOKENS,
    QUESTION_TOKENS,
    Passage,
    TokenWindow,
    context_of,
    last_question,
    passages,
)
from graphmem.ingest.extractors.local.tagger import Candidate, Span
from graphmem.providers.vocabulary import Vocabulary
from training import corpus
from training.corpus import Conversation, Label

WINDOW_TOKENS = 128


@dataclass(frozen=True)
class Answer:
    candidate: Candidate
    """Its relation is as labelled, so it may be a `~` one."""
    words: tuple[str, ...]
    slots: dict[str, Span]


@dataclass
class Example:
    window: TokenWindow
    answers: dict[int, list[Answer]] = field(default_factory=dict)
    """By passage. One that is only context has no entry."""
    has_label: dict[int, bool] = field(default_factory=dict)
    """Whether a passage has a label, even one that points out of this window."""


@dataclass(frozen=True)
class _Placed:
    passage: Passage
    turn: int
    shift: int
    """Where the passage's text begins in the turn's."""
    speaks: bool


def _placed(turns: Conversation, vocabulary: Vocabulary) -> Iterator[_Placed]:
    sitting = 0
    for index, turn in enumerate(turns):
        sitting += turn.after_gap
        speaks = turn.speaker not in ("assistant", "助理", "助手")
        text = turn.text if speaks else last_question(turn.text)
        for passage in passages(text, vocabulary, turn.speaker, sitting):
            kept = passage if speaks else passage.tail(QUESTION_TOKENS)
            yield _Placed(kept, index, turn.text.rfind(text), speaks)


def examples(turns: Conversation, vocabulary: Vocabulary, chance: random.Random | None) -> Iterator[Example]:
    """With `chance`, passages share a window to save work. Without, each is read as in the extractor."""
    placed, first = list(_placed(turns, vocabulary)), 0
    while first < len(placed):
        budget = chance.choice((24, 24, 40)) if chance else CONTEXT_TOKENS
        context = context_of(
            (one.passage for one in reversed(placed[:first])), placed[first].passage.sitting, budget
        )
        size, end = sum(len(part.ids) for part in (*context, placed[first].passage)), first + 1
        room = chance.randint(WINDOW_TOKENS - 16, WINDOW_TOKENS) if chance else 0
        while end < len(placed) and (size := size + len(placed[end].passage.ids)) <= room:
            end += 1
        shown = placed[first - len(context) : end]
        example = Example(TokenWindow([*context, *(one.passage for one in placed[first:end])]))
        for index, one in list(enumerate(shown))[len(context) :]:
            if one.speaks:
                labels = [label for label in turns[one.turn].labels if _is_in(label, one)]
                found = (_answer(label, example.window, shown, index) for label in labels)
                example.answers[index], example.has_label[index] = list(filter(None, found)), bool(labels)
        if example.answers:
            yield example
        first = end


def _is_in(label: Label, placed: _Placed) -> bool:
    """A label belongs to the passage that has its object, or else to its turn's first."""
    low, high = placed.passage.offsets[0][0], placed.passage.offsets[-1][1]
    if label.object and label.object[0] == placed.turn:
        return low <= label.object[1] < high
    return not placed.passage.text[:low].strip()


def _answer(label: Label, window: TokenWindow, shown: list[_Placed], index: int) -> Answer | None:
    """None if the window does not show all that the label needs."""

    def find(place: corpus.Span, relative: bool = False) -> Span | None:
        turn, low, high = place
        tokens = [
            token
            for token in range(window.bounds[index][1])
            if (one := shown[window.owners[token]]).turn == turn
            if max(window.offsets[token][0] + one.shift, low)
            < min(window.offsets[token][1] + one.shift, high)
        ]
        if not tokens:
            return None
        whole = tokens[0], min(tokens[-1] + 1, window.bounds[window.owners[tokens[0]]][1])
        return Span(whole, window.text(whole), relative)

    subject = (
        label.subject if isinstance(label.subject, str) else find(label.subject, "my_subject" in label.words)
    )
    target = find(label.object, "my_object" in label.words) if label.object else None
    slots = {name: span for name, place in label.slots.items() if (span := find(place))}
    if not subject or (label.object and not target) or ("key" in label.slots and "key" not in slots):
        return None
    opening = window.bounds[index][0]
    anchor = target.tokens if target and target.tokens[0] > opening else (opening, opening + 1)
    return Answer(Candidate(subject, label.relation, target, anchor, slots.get("key")), label.words, slots)
