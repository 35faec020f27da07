"""Who a label stands for, and whether the words before a colon are a name at all."""

import re

from graphmem.ingest.readers.events import SYSTEM, TOOL
from graphmem.ingest.readers.locales import WORDS, folded, unmarked
from graphmem.model.names import normalized

UNKNOWN = "Unknown speaker"
ANONYMOUS = folded(WORDS["speakers"]["anonymous"])
ASSISTANTS = folded(WORDS["speakers"]["assistants"])
HEADER_LABELS = folded(WORDS["speakers"]["header_labels"])
# Labels that stand for a side of an AI chat. Claude is also a person's name, so it is not in ASSISTANTS.
ROLE_LABELS = ANONYMOUS | ASSISTANTS | {"claude"}
MACHINES = {
    **dict.fromkeys(folded(WORDS["speakers"]["system"]), SYSTEM),
    **dict.fromkeys(folded(WORDS["speakers"]["tools"]), TOOL),
}

_NOT_NAMES = HEADER_LABELS | folded(WORDS["speakers"]["other_labels"])
_PARTICLES = folded(
    ["al", "bin", "da", "de", "del", "der", "di", "dos", "du", "la", "le", "of", "van", "von"]
)
_ASIDE = re.compile(r"\s?[(（][^()（）]{1,40}[)）]$")
_NEVER_IN_NAMES = re.compile(r'[!?;=<>{}\[\]"`*#$%\\，。！？；、“”]|^[-+/>\d.]+\s|^[\d\s!-/:-@]+$')
_CHINESE_PROSE = re.compile(r"[的是了吗呢吧这那]|^[我你他她].|[说下]$|^第.[步点条个]?$")
_PHONE = re.compile(r"\+\d[\d ()-]{6,20}")


def clean_name(name: str) -> str:
    """One spelling for a name. WhatsApp puts ~ before the names that are not in the address book."""
    return " ".join(normalized("NFC", unmarked(name)).removeprefix("~").split())


def could_be_name(label: str) -> bool:
    """The loose test, for a place where a name is expected."""
    name = _ASIDE.sub("", label).strip()
    if not name or len(name) > 60 or len(name.split()) > 6:
        return False
    if name.casefold().rstrip("0123456789 ") in _NOT_NAMES:
        return False
    return bool(_PHONE.fullmatch(name)) or name.isdigit() or not _NEVER_IN_NAMES.search(name)


def looks_like_name(label: str) -> bool:
    """The strict test, for a place where a sentence with a colon is as likely."""
    if not could_be_name(label):
        return False
    words = _ASIDE.sub("", label).split()
    if len(words) == 1:
        chinese = "\u4e00" <= words[0][0] <= "\u9fff"
        return not words[0].isdigit() and not (
            chinese and (len(words[0]) > 10 or _CHINESE_PROSE.search(words[0]))
        )
    if len(words) == 2 and words[1].isdigit():  # speaker 1
        return True
    return len(words) <= 5 and all(not word[0].islower() or word in _PARTICLES for word in words)
