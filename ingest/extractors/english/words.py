"""Turn spaCy's tokens into words, with their spelling evened out and the tagger's commonest slips mended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.lexicon import (
    ANY_NOUN,
    FUNCTION_WORDS,
    SPELLINGS,
    WORDS,
    is_ordinary,
    stems,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

STOPS = frozenset(".!?\n")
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


@lru_cache(maxsize=50_000)
def _forms(low: str) -> frozenset[str]:
    if low in WORDS["function"]:
        return frozenset([low]) | (stems(low, "verb") if low in WORDS["auxiliary"] else frozenset())
    again = {low[:n] + stem for n in (2, 3) if low[:n] in ("re", "re-") for stem in stems(low[n:], "verb")}
    return frozenset([low, *again]) | stems(low, "verb") | stems(low, "noun")


def plain_words(doc: "Doc") -> list[Word]:
    words = list(_joined_tokens(doc))
    _settle_apostrophes(words)
    _mend_tags(words)
    return [part for at in range(len(words)) for part in _as_meant(words, at)]


def _is_answered(riddle: list[Word]) -> bool:
    """ "Guess who's moving" is about the speaker, unless an answer follows."""
    return any(word.low == "?" for word in riddle[:-1])


def _as_meant(words: list[Word], at: int) -> list[Word]:
    """ "Were moving in June" is "we're moving in June"."""
    word, after = words[at], words[at + 1 : at + 2]
    opens = at == 0 or words[at - 1].is_mark or words[at - 1].low in ("and", "but", "so", "says", "now")
    if word.low == "who" and at and words[at - 1].low == "guess" and not _is_answered(words[at:]):
        return [replace(word, low="i", forms=_forms("i"), tag="PRP")]
    if (
        word.low == "were"
        and opens
        and after
        and (after[0].tag == "VBG" or after[0].low in ("on", "in", "at"))
    ):
        return [
            replace(word, low=low, forms=_forms(low), tag=tag) for low, tag in (("we", "PRP"), ("are", "VBP"))
        ]
    return [word]


def _joined_tokens(doc: "Doc") -> Iterator[Word]:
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
        verbal |= before.is_function or after.tag in ("RB", "VBN") or before.low in ("name", "home")
        verbal |= after.low in WORDS["ongoing_verb"] or after.low in ("allergic", "mad", "keen")
        verbal |= after.low.endswith("ing") and any(
            w.low in WORDS["preposition"] or w.named for w in words[at + 2 : at + 3]
        )
        if after.low in WORDS["after_has"] or (
            after.tag in ("VBN", "VBD") and after.low not in WORDS["participle"]
        ):
            word.low, word.tag = "has", "VBZ"
        elif before.low != "let" and (verbal or word.tag != "POS") and not WORDS["tie"].has(after):
            word.low, word.tag = "is", "VBZ"
        word.forms = _forms(word.low)


def _mend_tags(words: list[Word]) -> None:
    """The tagger takes the first word of "sign language" for a verb, and "like" for a preposition."""
    for at, word in enumerate(words[:-1]):
        if word.low == "like" and at and words[at - 1].low in ("i", "you", "we", "they"):
            word.tag = "VBP"
        elif word.tag in ("VB", "VBZ", "VBP") and not word.is_function:
            opens = at == 0 or words[at - 1].is_mark or words[at - 1].low in ("a", "an")
            titled = opens and words[at + 1].low in WORDS["job"] and bool(stems(word.low, "noun"))
            if titled or any(end > at + 1 for end in ANY_NOUN.ends(words, at)):
                word.tag = "NN"
