"""Turn spaCy's tokens into words: spelling evened out, and each name in one piece."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.lexicon import (
    ANY_NAME,
    ANY_NOUN,
    FUNCTION_WORDS,
    NAME_PARTS,
    NAMES,
    SPELLINGS,
    WORDS,
    is_ordinary,
    stems,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

STOPS = frozenset(".!?\n")
_LONGEST_NAME = 4
_NEVER_IN_A_NAME = frozenset(",!?\n").union(*(WORDS[kind].entries for kind in ("pronoun", "auxiliary")))
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_LABELS = {"GPE": "place", "LOC": "place", "PERSON": "person", "ORG": "company"}


@dataclass(slots=True, eq=False)
class Word:
    text: str
    low: str
    forms: frozenset[str]
    """The word itself and every lemma that it could have."""
    tag: str
    start: int
    end: int
    token: "Token"
    named: bool = False
    sorts: frozenset[str] = frozenset()
    """What the word lists, or the memory, say that it is."""
    known: Name | None = None
    careful: bool = False
    """The message uses capitals, so a word without one is not meant as a name."""

    @property
    def guess(self) -> str | None:
        """The sort that spaCy's entity labels suggest, which on chat is weak evidence."""
        return _LABELS.get(self.token.ent_type_)

    @property
    def is_mark(self) -> bool:
        return self.tag == "MARK"

    @property
    def is_verb(self) -> bool:
        return not self.named and (self.tag.startswith("VB") or self.tag == "MD")

    @property
    def is_function(self) -> bool:
        return self.tag == "MARK" or (not self.named and self.low in FUNCTION_WORDS)

    def saying(self, low: str, tag: str) -> "Word":
        """A word that the speaker left out, in this one's place."""
        return Word(low, low, _forms(low), tag, self.start, self.start, self.token)


class Namer:
    """Finds the names among words, by their case, the word lists and what the memory already holds."""

    def __init__(self, entity: Callable[[str], Name | None], category: Callable[[str], str | None]) -> None:
        self._entity = entity
        self._category = category

    def words(self, doc: "Doc") -> list[Word]:
        plain = list(_plain_words(doc))
        careful = (
            any(word.text.istitle() and word.low != "i" for word in plain[:1])
            or sum(word.text.istitle() and word.low != "i" for word in plain) > 2
        )
        for word in plain:
            word.careful = careful
        _settle_apostrophes(plain)
        _mend_nouns(plain)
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
            if (
                listed := self._listed(part, capital=end > at or (alone and first.low not in WORDS["opener"]))
            ) is not None:
                return listed, at + size
        starred = (
            opening and first.text.istitle() and any(word.text == "*" for word in words[at + 1 : at + 2])
        )
        if end > at or starred:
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
        if not capital and known and not sorts and known.type in (None, "thing"):
            return None
        if known and known.type not in (None, "thing"):
            sorts = {known.type} | (sorts - {"man", "woman"} if known.type != "person" else sorts - {"place"})
        word = _name(part)
        word.sorts |= sorts
        word.known = known
        return word


def _stands_alone(after: list[Word]) -> bool:
    """Whether a mark or a year follows, as in "Shell from 2008"."""
    return (
        not after or after[0].is_mark or any(len(word.low) >= 4 and word.low[:4].isdigit() for word in after)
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
        return len(word.text) <= 3 and word.low not in WORDS["function"] and word.tag[0] in "NX"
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
        if (end == at + 1 and (common or wordy)) or first.low in WORDS["opener"] or WORDS["tie"].has(first):
            return at
        if wordy and (first.tag != "NNP" or first.low.endswith(("ed", "ing"))):
            return at
    return end


def _is_shop_name(words: list[Word], at: int, end: int) -> bool:
    """Whether this 's is the one in "at Denny's"."""
    after = words[end + 1 : end + 2]
    bare = not after or after[0].is_function or after[0].tag == "RB" or after[0].low in WORDS["day_word"]
    person = any(words[at].low in NAMES[sort] for sort in ("man", "woman", "first_name"))
    return at > 0 and words[at - 1].low in WORDS["before_employer"] and bare and not person


def _is_model_number(word: Word) -> bool:
    following = word.token.doc[word.token.i + 1 : word.token.i + 2].text.lower()
    return word.low.isdigit() and len(word.low) < 4 and not following.startswith(tuple(WORDS["unit"].entries))


def _joins(before: Word, link: Word, after: Word) -> bool:
    if link.text == "&" or link.low in WORDS["particle"]:
        return not any(word.low in NAMES[sex] for word in (before, after) for sex in ("man", "woman")) or (
            link.text != "&"
        )
    if link.text == "'s":
        return any(after.low in NAME_PARTS[sort] for sort in ("school", "company"))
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


@lru_cache(maxsize=50_000)
def _forms(low: str) -> frozenset[str]:
    if low in WORDS["function"]:
        return frozenset([low]) | (stems(low, "verb") if low in WORDS["auxiliary"] else frozenset())
    return frozenset([low]) | stems(low, "verb") | stems(low, "noun")


def _plain_words(doc: "Doc") -> Iterator[Word]:
    tokens = list(doc)
    texts = [token.text for token in tokens]
    at = 0
    while at < len(tokens):
        token, end = tokens[at], _word_end(tokens, texts, at)
        text = "".join(texts[at:end])
        at = end
        if text == "'s" and texts[at - 2].lower() in ("bachelor", "master"):
            continue
        if text in ("other", "better") and texts[at : at + 1] == ["half"]:
            yield Word(
                "partner", "partner", _forms("partner"), "NN", token.idx, tokens[at].idx + 4, tokens[at]
            )
            at += 1
            continue
        if (text.isspace() and "\n" not in text) or (text == "-" and texts[at : at + 1] == ["based"]):
            continue
        low = "\n" if text.isspace() else text.lower()
        if not is_ordinary(low):
            low = _STRETCHED.sub(r"\1", low)
        attached = token.i > 0 and not tokens[token.i - 1].whitespace_
        low = SPELLINGS.get(f"+{low}", low) if attached else low
        low = token.norm_ if low in ("gon", "ca", "wo") else low if text == "R" else SPELLINGS.get(low, low)
        tag = tokens[end - 1].tag_
        if not any(map(str.isalnum, low)):
            low, tag = _mark(low), "MARK"
        yield Word(text, low, _forms(low), tag, token.idx, token.idx + len(text), tokens[end - 1])


def _mark(text: str) -> str:
    if "?" in text:
        return "?"
    if text[0] in ".!…":
        return "," if text.startswith(("..", "…")) else text[0]
    return text if text in (",", ":", ";", "(", ")", '"', "'", "`", "*", "/", "\n", "=", "$") else "-"


def _word_end(tokens: list["Token"], texts: list[str], at: int) -> int:
    """Rejoin what the tokenizer cut: "Rolls-Royce", "C#"."""
    end = at + 1
    while end < len(texts) and end - at < 9 and not tokens[end - 1].whitespace_ and texts[at][0].isalnum():
        if texts[end] == "#":
            return end + 1
        joined = texts[end] == "-" and not tokens[end].whitespace_ and end + 1 < len(texts)
        if (
            not joined
            or not texts[end + 1][0].isalnum()
            or (texts[end + 1] == "based" and texts[at].istitle() and texts[at] != "Plant")
        ):
            break
        end += 2
    return end


def _settle_apostrophes(words: list[Word]) -> None:
    """Decide whether each 's is "is", "has" or a possessive, which the tagger often misses in chat."""
    for at in range(1, len(words) - 1):
        word, before, after = words[at], words[at - 1], words[at + 1]
        if word.low != "'s" or (
            at > 1 and words[at - 2].low in WORDS["before_employer"] and not before.is_function
        ):
            continue
        verbal = after.is_function and not after.is_mark
        verbal |= before.is_function or after.tag in ("RB", "VBN") or before.low == "name"
        verbal |= after.low.endswith("ing") and any(
            w.low in WORDS["preposition"] or w.named for w in words[at + 2 : at + 3]
        )
        if after.low in ("got", "been", "had") or (
            after.tag in ("VBN", "VBD") and after.low not in WORDS["participle"]
        ):
            word.low, word.tag = "has", "VBZ"
        elif before.low != "let" and (verbal or word.tag != "POS") and not WORDS["tie"].has(after):
            word.low, word.tag = "is", "VBZ"
        word.forms = _forms(word.low)


def _mend_nouns(words: list[Word]) -> None:
    """The tagger takes the first word of "sign language" or "claims handler" for a verb."""
    for at, word in enumerate(words[:-1]):
        if word.tag in ("VB", "VBZ", "VBP") and not word.is_function:
            opens = at == 0 or words[at - 1].is_mark or words[at - 1].low in ("a", "an")
            titled = opens and words[at + 1].low in WORDS["job"] and bool(stems(word.low, "noun"))
            if titled or any(end > at + 1 for end in ANY_NOUN.ends(words, at)):
                word.tag = "NN"
