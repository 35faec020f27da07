"""Vary a conversation without changing its labels, so that the network learns wordings and not names."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from training.corpus import Conversation, Label, Span
from training.notation import LEVELS, WORD_EDGE

# Objects of relations that share a sort can stand for each other.
_SORTS = {
    **dict.fromkeys(("lives_in", "located_in"), "place"),
    **dict.fromkeys(("works_at", "customer_of", "competitor_of", "business_partner_of"), "firm"),
    **{name: name for name in ("has_role", "studies_at", "allergic_to", "works_on", "member_of", "uses")},
}
Names = dict[tuple[str, ...], list[str]]


def _sort(label: Label) -> tuple[str, ...] | None:
    sort = _SORTS.get(label.relation)
    return (sort, *LEVELS.intersection(label.words)) if sort and label.object else None


def _text(turns: Conversation, span: Span) -> str:
    return turns[span[0]].text[span[1] : span[2]]


def names_in(conversations: Iterable[Conversation]) -> Names:
    names = defaultdict(set)
    for turns in conversations:
        for label in (label for turn in turns for label in turn.labels):
            if (sort := _sort(label)) and label.object:
                names[sort].add(_text(turns, label.object))
    return {sort: sorted(found) for sort, found in names.items()}


def varied(turns: Conversation, names: Names, chance: random.Random) -> Conversation:
    swaps = {
        _text(turns, label.object).lower(): chance.choice(names[sort])
        for turn in turns
        for label in turn.labels
        if (sort := _sort(label)) and label.object and chance.random() < 0.3
    }
    if swaps:
        any_name = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
        pattern = f"(?i){WORD_EDGE}(?:{any_name}){WORD_EDGE}"
        turns = _rewritten(turns, pattern, lambda match: swaps.get(match[0].lower(), match[0]))
    if chance.random() < 0.85:  # PersonaChat puts a space before each mark
        turns = _rewritten(turns, r" (?=[.,!?](?: |$))", lambda _: "")
    style = chance.random()
    if style < 0.12:
        turns = _rewritten(turns, r"[A-Z]", lambda match: match[0].lower())
    elif style < 0.5:
        turns = _rewritten(turns, r"(?:^|(?<=[.!?] ))[a-z]|\bi\b", lambda match: match[0].upper())
    if chance.random() < 0.25:
        turns = _rewritten(turns, r"(?<=\w)[.。]$", lambda _: "")
    elif chance.random() < 0.2:
        turns = _rewritten(turns, r"(?<=\w)$", lambda match: "." if match.string.isascii() else "。")
    if chance.random() < 0.2:
        mark = chance.choice(("’", "’", ""))
        turns = _rewritten(turns, r"(?<=\w)'(?=(?:m|t|ve)\b)", lambda _: mark)
    return turns


def _rewritten(turns: Conversation, pattern: str, rewrite: Callable[[re.Match[str]], str]) -> Conversation:
    growth = [
        [(match.span(), len(rewrite(match)) - len(match[0])) for match in re.finditer(pattern, turn.text)]
        for turn in turns
    ]

    def moved(span: Span) -> Span:
        turn, *ends = span
        low, high = (at + sum(by for (a, b), by in growth[turn] if a < at and b <= at) for at in ends)
        return turn, low, high

    def relabelled(label: Label) -> Label:
        return replace(
            label,
            subject=label.subject if isinstance(label.subject, str) else moved(label.subject),
            object=label.object and moved(label.object),
            slots={name: moved(span) for name, span in label.slots.items()},
        )

    return [
        replace(turn, text=re.sub(pattern, rewrite, turn.text), labels=list(map(relabelled, turn.labels)))
        for turn in turns
    ]
