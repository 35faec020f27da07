"""Whether some words occur in a text."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from graphmem.model.names import plain
from graphmem.model.records import MessageRow

PLACEHOLDERS = {"project", "user", "human", "assistant"}
"""Folded names that graphmem gives, and that say nothing about anyone."""

_LETTER = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\ud7af]")  # of a script that puts spaces between words
_SHORT = 4
_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_STROKED = str.maketrans("øØłŁđĐħĦı", "oOlLdDhHi")  # Unicode does not take these apart
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae", "œ": "oe"})
_JOINT = re.compile(r"[_.\-\u2010-\u2015]|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def words_of(rows: Iterable[MessageRow]) -> str:
    return "\n".join(f"{plain(row.speaker)}\n{plain(row.text)}" for row in rows)


def occurs(words: str, text: str) -> bool:
    """As whole words: "ana" is not in "banana"."""
    start = text.find(words) if words else -1
    while start >= 0:
        end = start + len(words)
        if not _joined(text, start) and not _joined(text, end):
            return True
        start = text.find(words, start + 1)
    return False


def _joined(text: str, place: int) -> bool:
    return place > 0 and bool(_LETTER.match(text, place - 1) and _LETTER.match(text, place))


def unaccented(text: str) -> str:
    """Without accents and invisible characters. Case stays."""
    if text.isascii():
        return text
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text)).translate(_STROKED)
    return unicodedata.normalize("NFC", bare)


def _spaced(text: str) -> str:
    """With words apart, as they are not in "ana_cv2.pdf", "AnaCV" and "ana%20cv"."""
    text = unaccented(unquote(text) if "%" in text else text).replace("’", "'")
    return " ".join(_JOINT.sub(" ", text).split())


class Spellings:
    """Finds some folded names in texts, however they are accented, joined or capitalised."""

    def __init__(self, names: Iterable[str]) -> None:
        forms = {
            _spaced(one).casefold() for name in names for one in (name, name.translate(_SPELLED_OUT))
        } - {""}
        self._forms = forms | {form.replace(" ", "") for form in forms if form.replace(" ", "").isalpha()}

    def named_in(self, text: str) -> bool:
        """Whether it has a name as whole words. A short one needs a capital: Will, but not "will"."""
        spaced, folded = self._readings(text)
        return any(
            occurs(form, folded)
            and (len(form) > _SHORT or occurs(form.title(), spaced) or occurs(form.upper(), spaced))
            for form in self._forms
        )

    def may_be_in(self, text: str) -> bool:
        """Also a short name without its capital, and a long one inside another word."""
        _, folded = self._readings(text)
        return any(form in folded if len(form) > _SHORT else occurs(form, folded) for form in self._forms)

    def _readings(self, text: str) -> tuple[str, str]:
        """With case and without. Each is also cut at new capitals: McKay is one word, but AnaCV is two."""
        spaced = _spaced(text)
        if (cut := _HUMP.sub(" ", spaced)) != spaced:
            spaced = f"{spaced}\n{cut}"
        return spaced, spaced.casefold()


def belongs_to(name: str, owners: Iterable[str]) -> bool:
    """Whether a folded name is built on one of theirs: "ana's dog"."""
    return name.startswith(tuple(owner + mark for owner in owners for mark in ("'s ", "的")))
