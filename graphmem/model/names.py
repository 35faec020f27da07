"""What text may be stored, when two names are the same, and the ids that follow from that."""

import hashlib
import re
import unicodedata
from typing import Literal

from graphmem.errors import InputError, LimitError
from graphmem.model.records import VALUE_MARK

MAX_NAME = 500  # at four bytes a character, three names still fit in one Neo4j index key
MAX_RELATION = 100
MAX_VALUE = 10_000
MAX_TEXT = 1_000_000

THE_PROJECT = "the project"
"""The name of a project that its speakers do not name."""

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_MANY_MARKS = re.compile(r"((?:[^\w\0-\x7f]|[\uff9e\uff9f]){64})")
_ARTICLE = re.compile(r"^the (?=\S)")
_LEGAL_FORM = re.compile(
    r"(?<=\w),? (inc|incorporated|llc|llp|ltd|limited|corp|corporation|co|gmbh|plc)\.?$"
    r"|(?<=\w\w)(股份有限公司|有限责任公司|有限公司)$"
)


def checked_text(value: object, what: str, limit: int = MAX_TEXT) -> str:
    """Refuse here, once, whatever any one store could not keep."""
    if not isinstance(value, str):
        raise InputError(f"{what} must be text, not {type(value).__name__}")
    if len(value) > limit:
        raise LimitError(f"{what} has {len(value):,} characters; the limit is {limit:,}")
    if bad := _UNSTORABLE.search(value):
        kind = "a NUL character" if bad.group() == "\x00" else "a lone surrogate"
        raise InputError(f"{what} has {kind} at position {bad.start()}, which cannot be stored")
    return value


def checked_name(value: object, what: str, limit: int = MAX_NAME) -> str:
    text = checked_text(value, what, limit)
    if not text.strip():
        raise InputError(f"{what} is empty")
    return text


def relation_name(value: object) -> str:
    """`Works at`, `works-at` and `WORKS_AT` are all `works_at`."""
    return re.sub(r"[\s-]+", "_", checked_name(value, "relation", MAX_RELATION).strip()).lower()


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """`unicodedata.normalize` in linear time: its cost is the square of a run of combining marks."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, part) for part in _MANY_MARKS.split(text))


def plain(text: str) -> str:
    """Without case, compatibility forms or odd spacing."""
    return " ".join(normalized("NFKC", text).casefold().replace("’", "'").split())


def fold(name: str) -> str:
    """The form in which names are compared: without case, a leading "the" or a company's legal form."""
    return _LEGAL_FORM.sub("", _ARTICLE.sub("", plain(name)))[:MAX_NAME]


def digest(*parts: object) -> str:
    return hashlib.blake2b("\x00".join(map(str, parts)).encode(), digest_size=8).hexdigest()


def entity_id(name: str, distinction: str = "") -> str:
    """Ids come from names, so that writers who meet a new name at once agree on its id."""
    return "e" + digest(fold(name), distinction)


def value_id(value: str) -> str:
    return VALUE_MARK + digest(" ".join(value.casefold().split()))


def is_entity(object_id: str) -> bool:
    return bool(object_id) and not object_id.startswith(VALUE_MARK)
