"""Split the words of a "when" question into its subject, its main verb and the phrases that follow."""

from itertools import takewhile
from typing import NamedTuple

from graphmem.queries.ask.lexicon import Lexicon, Word


class Phrase(NamedTuple):
    preposition: str
    words: list[Word]


class Roles(NamedTuple):
    subject: list[Word]
    """Empty if the actor is the subject; "grandmother" in "when did Maya's grandmother die"."""
    verb: Word | None
    phrases: list[Phrase]
    """The first is the object."""


def roles_of(words: list[Word], lexicon: Lexicon, *, by_actor: bool, inflected: bool) -> Roles:
    """`words` lack the actor and the auxiliary. After "was" the verb is `inflected`, and may be absent."""
    words = list(takewhile(lambda word: word.key not in lexicon.asides, words))
    if words and words[0].key == "and":  # "Maya and her wife": the companion may go unnamed
        together = roles_of(words[1:], lexicon, by_actor=False, inflected=inflected)
        return together._replace(subject=[])
    if by_actor:
        start = next((n for n, w in enumerate(words) if _can_be_verb(w, lexicon)), len(words))
        place = start if start < len(words) and (not inflected or _is_participle(words[start])) else None
        subject = []
    else:
        start = next((n for n, word in enumerate(words) if not word.grammar), len(words))
        run = list(takewhile(lambda word: not word.grammar or word.key in lexicon.empty, words[start:]))
        found = _verb_in(run, lexicon, inflected=inflected)
        place = None if found is None else start + found
        subject = [] if found is None else [word for word in run[:found] if is_definite(word, lexicon)]
    if place is None:
        return Roles(subject, None, phrases_of(words, lexicon))
    place = _past_leading(words, place, lexicon)
    return Roles(subject, words[place], phrases_of(words[place + 1 :], lexicon))


def phrases_of(words: list[Word], lexicon: Lexicon) -> list[Phrase]:
    """Up to the end of the clause, and without the words that name nothing."""
    phrases = [Phrase("", [])]
    for word in takewhile(lambda word: word.key[0].isalnum() and word.key not in lexicon.asides, words):
        if word.key in lexicon.prepositions:
            phrases.append(Phrase(word.key, []))
        elif is_definite(word, lexicon):
            phrases[-1].words.append(word)
    return [phrase for phrase in phrases if phrase.words]


def is_definite(word: Word, lexicon: Lexicon) -> bool:
    return not word.grammar and word.key not in lexicon.vague and not word.key.isdigit()


def _can_be_verb(word: Word, lexicon: Lexicon) -> bool:
    return word.key in lexicon.empty or not (
        word.grammar or word.key in lexicon.adverbs or word.text.istitle()
    )


def _is_participle(word: Word) -> bool:
    return word.past or word.text.endswith("ing") or word.key == "born"


def _verb_in(run: list[Word], lexicon: Lexicon, *, inflected: bool) -> int | None:
    """Where the verb is, among words that start with a subject."""
    later = [(n, word) for n, word in enumerate(run) if n and word.key not in lexicon.adverbs]
    if inflected:
        return next((n for n, word in later if word.past or word.key == "born"), None)
    listed = (n for n, word in later if word.key in lexicon.empty or word.key in lexicon.everyday)
    return next(listed, later[-1][0] if later else None)


def _past_leading(words: list[Word], place: int, lexicon: Lexicon) -> int:
    """The verb of "start learning" is "learning", and that of "get fired" is "fired"."""
    following = words[place + 1 : place + 3]
    if words[place].key not in lexicon.leading or not following:
        return place
    if _is_participle(following[0]) and not following[0].grammar:
        return place + 1
    infinitive = following[0].key == "to" and words[place].text.lower() not in ("go", "get")
    if infinitive and following[1:] and _can_be_verb(following[1], lexicon):
        return _past_leading(words, place + 2, lexicon)
    return place
