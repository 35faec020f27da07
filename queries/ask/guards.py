"""Refuse an answer whose evidence is about another person or thing. A small reader often overlooks that."""

import re
from collections.abc import Sequence

from graphmem.dates import find_times
from graphmem.queries.ask.lexicon import lexicon_of
from graphmem.queries.ask.question import Question
from graphmem.queries.search.terms import terms

_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][\w.&-]+")


def is_guess(question: Question, words: str, sentence: str, message: str, evidence: Sequence[str]) -> bool:
    """`words` are the answer, in `sentence`, in `message`. `evidence` is all that was read."""
    return (
        _lacks_a_name(question, evidence)
        or _has_a_rival(question, sentence, message)
        or _is_a_time_for_a_place(question, words)
    )


def _lacks_a_name(question: Question, evidence: Sequence[str]) -> bool:
    """A part of a name will do."""
    names = [named.words for named in question.names if named.type == "person" and not named.pronoun]
    held = terms(" ".join(evidence))
    wanted = map(terms, (*names, *_CAPITALISED.findall(question.undated)))
    return any(name and held.isdisjoint(name) for name in wanted)


def _has_a_rival(question: Question, sentence: str, message: str) -> bool:
    """The sentence has a brother for a sister, or selling for buying."""
    lexicon, plain = lexicon_of(question.language), question.language.plain
    asked, near, around = (
        {word.key for word in lexicon.words(plain(text))} for text in (question.undated, sentence, message)
    )
    return any(lexicon.unlike(key) & (near - asked) and not lexicon.alike(key) & around for key in asked)


def _is_a_time_for_a_place(question: Question, words: str) -> bool:
    spans = (phrase.span for phrase in find_times(words, now=question.present))
    return "place" in question.flags and any(2 * (end - start) > len(words) for start, end in spans)
