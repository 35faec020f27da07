"""Find the names among words, and put each in one piece."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.lexicon import (
    ANY_NAME,
    ANY_NOUN,
    NAME_PARTS,
    NAMES,
    WORDS,
    is_ordinary,
    stems,
)
from graphmem.ingest.extractors.english.words import STOPS, Word, plain_words

if TYPE_CHECKING:
    from spacy.tokens import Doc


_LONGEST_NAME = 4
_GIVEN_NAMES = (NAMES["man"].entries | NAMES["woman"].entries) - {"will", "hope", "joy", "grace", "bill"}
_NEVER_IN_A_NAME = frozenset(",!?\n").union(*(WORDS[kind].entries for kind in ("pronoun", "auxiliary")))


class Namer:
    """Finds the names among words, by their case, the word lists and what the memory already holds."""

    def __init__(self, entity: Callable[[str], Name | None], category: Callable[[str], str | None]) -> None:
        self._entity = entity
        self._category = category

    def words(self, doc: "Doc") -> list[Word]:
        plain = plain_words(doc)
        careful = (
            any(word.text.istitle() and word.low != "i" for word in plain[:1])
            or sum(word.text.istitle() and word.low != "i" for word in plain) > 2
        )
        for word in plain:
            word.careful = careful
        words: list[Word] = []
        at = 0
        while at < len(plain):
            opening = at == 0 or plain[at - 1].low in STOPS or plain[at - 1].low in (":", '"')
            word, at = self._next(plain, at, opening)
            words.append(word)
        return words

    def _next(self, words: list[Word], at: int, opening: bool) -> tuple[Word, int]:
        first = words[at]
        if first.low == '"' and (close := _title_end(words, at)):
            return _name(words[at + 1 : close]), close + 1
        if (
            first.text == "IT"
            and at
            and words[at - 1].low in ("of", "in")
            and not words[at - 1].text.isupper()
        ):
            return _name([first]), at + 1
        if first.is_mark or first.low == "i":
            return first, at + 1
        end = _capital_run(words, at, opening)
        if end == at and first.is_function:
            return first, at + 1
        for size in range(_room_for_name(words, at), max(end - at, 1) - 1, -1):
            part = words[at : at + size]
            if part[-1].is_mark or (end == at and part[-1].is_function and part[-1].low != "'s"):
                continue
            alone = opening and first.text.istitle() and _stands_alone(words[at + 1 : at + 3])
            acts = any(word.tag in ("VBD", "VBZ") for word in words[at + 1 : at + 2])
            alone |= opening and first.text.istitle() and acts and first.low in _GIVEN_NAMES
            if (
                listed := self._listed(part, capital=end > at or (alone and first.low not in WORDS["opener"]))
            ) is not None:
                return listed, at + size
        if end > at or (opening and _is_marked_out(first, words[at + 1 : at + 4])):
            end = max(end, at + 1)
            return _name(words[at:end]), end
        if _is_coined(first):
            end = at + 1
            while end < len(words) and end - at < 3 and _continues_name(words[end]):
                end += 1
            return _name(words[at:end]), end
        return first, at + 1

    def _listed(self, part: list[Word], capital: bool) -> Word | None:
        text = _text(part)
        key = text.lower().replace(" ", "_")
        sorts = {sort for sort, names in NAMES.items() if key in names} if key in ANY_NAME else set()
        if self._category(text):
            sorts.add("tool")
        known = self._entity(text)
        if not sorts and known is None:
            return None
        if not capital and len(part) == 1 and not _may_be_name(part[0], sorts, known):
            part[0].known = known
            return None
        if not capital and known and not sorts and known.type in (None, "thing") and not _is_proper(known):
            return None
        if known and known.type not in (None, "thing"):
            sorts = {known.type} | (sorts - {"man", "woman"} if known.type != "person" else sorts - {"place"})
        word = _name(part)
        word.sorts |= sorts
        word.known = known
        return word


def _is_marked_out(word: Word, after: list[Word]) -> bool:
    """ "Clorox*" and "Jodhpur 2008 to 2012" open with names, although the dictionary has the words."""
    lows = [other.low for other in after]
    ranged = len(lows) == 3 and lows[0].isdigit() and lows[2].isdigit() and word.tag.startswith("NN")
    return word.text.istitle() and (lows[:1] == ["*"] or (ranged and not ANY_NOUN.has(word)))


def _is_proper(name: Name) -> bool:
    return " " in name.text and name.text.istitle()


def _stands_alone(after: list[Word]) -> bool:
    """Whether a mark or a year follows, as in "Shell from 2008"."""
    return (
        not after
        or after[0].low == "resident"
        or after[0].is_mark
        or any(len(word.low) >= 4 and word.low[:4].isdigit() for word in after)
    )


def _room_for_name(words: list[Word], at: int) -> int:
    """How many words from here on could be one listed name."""
    ahead = words[at : at + _LONGEST_NAME]
    return next((n for n, word in enumerate(ahead) if n and word.text in _NEVER_IN_A_NAME), len(ahead))


def _title_end(words: list[Word], at: int) -> int | None:
    """Where the quotation marks close around a title."""
    close = next((end for end in range(at + 2, min(at + 7, len(words))) if words[end].low == '"'), None)
    opens = close is not None and words[at + 1].start == words[at].end and words[at + 1].text[0].isupper()
    return close if opens and not any(word.is_mark for word in words[at + 1 : close]) else None


def _may_be_name(word: Word, sorts: set[str], known: Name | None) -> bool:
    """Whether a listed word is meant as a name although its case does not say so."""
    if not is_ordinary(word.low):
        return bool(sorts) or not word.careful or (known is not None and known.text[0].isupper())
    if known and known.type == "tool" and word.token.i and word.token.nbor(-1).lower_ in ("on", "in", "with"):
        return not word.careful and word.low not in WORDS["also_a_name"]
    if known and known.type == "organization" and word.token.i and word.token.nbor(-1).lower_ == "with":
        return known.text.istitle() and word.tag in ("NN", "NNP") and word.token.dep_ == "pobj"
    if not word.tag.startswith("NN") and word.careful:
        return False
    if word.careful and word.text.islower() and "place" not in sorts and "tool" not in sorts:
        return False
    if word.low in WORDS["also_a_name"] or ANY_NOUN.has(word):
        return word.tag == "NNP" and word.text[0].isupper() and known is not None
    if not stems(word.low, "verb"):
        return bool(sorts) or (known is not None and known.type not in (None, "thing"))
    return word.tag.startswith("NN") and (bool(sorts) or (known is not None and known.text[0].isupper()))


def _is_coined(word: Word) -> bool:
    spelled = word.low[0].isalpha() and len(word.low) > 2 and not word.is_function and not word.careful
    return (
        spelled
        and not is_ordinary(word.low)
        and word.tag not in ("UH", "RB", "VBG", "VBD", "VBN")
        and not word.low.endswith(("ing", "ed", "ly"))
    )


def _continues_name(word: Word) -> bool:
    return _is_coined(word) or any(word.low in parts for parts in NAME_PARTS.values())


def _is_capital(word: Word) -> bool:
    if word.is_mark or word.low == "i" or word.text.islower() or not any(map(str.isalpha, word.text)):
        return False
    if word.text.isupper() and is_ordinary(word.low):
        return (
            len(word.text) <= 3
            and word.low not in WORDS["function"]
            and word.tag[0] in "NX"
            and word.low not in WORDS["never_a_name"]
        )
    return word.low not in WORDS["never_a_name"] and word.low not in WORDS["interjection"]


def _capital_run(words: list[Word], at: int, opening: bool) -> int:
    """The end of the capitalised name that begins here, if one does."""
    first = words[at]
    doubtful = first.text in ("US", "IT") or (
        not opening and first.text.istitle() and first.low in WORDS["interjection"]
    )
    acronym = doubtful and any(word.text.istitle() for word in words[at + 1 : at + 2])
    if not acronym and (not _is_capital(first) or first.is_function):
        return at
    if WORDS["tie"].has(first) and first.low not in WORDS["job"]:  # "Uncle Ron"
        return at
    end = at + 1
    while end < len(words) and end - at < 6:
        word, after = words[end], words[end + 1 : end + 2]
        if (_is_capital(word) and not word.is_function) or _is_model_number(word):
            end += 1
        elif [w.low for w in words[end : end + 2]] == ["of", "the"] and any(
            map(_is_capital, words[end + 2 : end + 3])
        ):
            end += 3
        elif word.low == "'s" and _is_shop_name(words, at, end):
            end += 1
        elif after and _is_capital(after[0]) and _joins(words[end - 1], word, after[0]):
            end += 2
        else:
            break
    if opening and is_ordinary(first.low) and first.text[1:].islower():
        wordy = stems(first.low, "verb") or stems(first.low, "adv") or first.low in WORDS["opener"]
        common = first.tag != "NNP" or any(terms.has(first) for terms in WORDS.values())
        common |= not any(word.tag in ("VBZ", "VBD", "POS") for word in words[end : end + 1])
        paired = [word.low for word in words[end : end + 1]] == ["and"] and first.tag == "NNP"
        common &= not (paired and any(map(_is_capital, words[end + 1 : end + 2])))
        greeting = first.low in WORDS["opener"] and not (first.low in WORDS["padding"] and end > at + 2)
        if end == at + 1 and _disagrees(first, words[end : end + 1]):
            return end
        if (end == at + 1 and (common or wordy)) or greeting or WORDS["tie"].has(first):
            return at
        if wordy and (
            first.tag != "NNP" or first.low.endswith(("ed", "ing")) or first.low in WORDS["after_has"]
        ):
            return at
    return end


def _disagrees(first: Word, after: list[Word]) -> bool:
    """ "Waffles comes home": a plural noun would take "come"."""
    plural = bool(stems(first.low, "noun") - {first.low}) and first.low not in stems(first.low, "noun")
    return plural and any(word.tag == "VBZ" for word in after)


def _is_shop_name(words: list[Word], at: int, end: int) -> bool:
    """Whether this 's is the one in "at Denny's"."""
    after = words[end + 1 : end + 2]
    bare = not after or after[0].is_function or after[0].tag == "RB" or after[0].low in WORDS["day_word"]
    person = any(words[at].low in NAMES[sort] for sort in ("man", "woman", "first_name"))
    employed = any(
        word.forms & {"work", "job", "quit", "hire", "shift"} for word in words[max(0, at - 2) : at]
    )
    return at > 0 and words[at - 1].low in WORDS["before_employer"] and bare and (employed or not person)


def _is_model_number(word: Word) -> bool:
    following = word.token.doc[word.token.i + 1 : word.token.i + 2].text.lower()
    return word.low.isdigit() and len(word.low) < 4 and not following.startswith(tuple(WORDS["unit"].entries))


def _joins(before: Word, link: Word, after: Word) -> bool:
    if link.text == "&" or link.low in WORDS["particle"]:
        return not any(word.low in NAMES[sex] for word in (before, after) for sex in ("man", "woman")) or (
            link.text != "&"
        )
    if link.text == "'s":
        person = any(before.low in NAMES[sort] for sort in ("man", "woman", "first_name", "company"))
        goods = after.low.endswith("s") and is_ordinary(after.low) and not (person or after.low in ANY_NAME)
        return goods or any(after.low in NAME_PARTS[sort] for sort in ("school", "company"))
    return link.low == "of" and before.low in WORDS["takes_of"]


def _name(part: list[Word]) -> Word:
    text = _text(part)
    lows = [word.low for word in part]
    sorts = {sort for sort, parts in NAME_PARTS.items() if any(low in parts for low in lows)}
    if len(part) > 1 and not sorts:
        sorts = {sex for sex in ("man", "woman") if lows[0] in NAMES[sex]}
    sorts |= {sort for sort in ("vehicle", "gadget") if lows[0] in NAMES[sort]}
    low = text.lower()
    return replace(
        part[-1],
        text=text,
        low=low,
        forms=frozenset([low]),
        tag="NNP",
        start=part[0].start,
        named=True,
        sorts=frozenset(sorts),
    )


def _text(part: list[Word]) -> str:
    gaps = (" " * (word.start > before.end) for before, word in pairwise(part))
    return part[0].text + "".join(gap + word.text for gap, word in zip(gaps, part[1:], strict=True))
