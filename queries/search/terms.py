"""Cut text into the terms that keyword search matches. No character is an operator."""

import re
from functools import lru_cache

import Stemmer

from graphmem import forks
from graphmem.model.names import normalized

MAX_TERM = 80
STOP_WORDS = frozenset(
    """a an the of to in on at for with and or but is are was were be been being am do does
    did doing done have has had having what when where who whom which why how that this
    these those it its i me my we our you your he him his she her they them their s t m
    re ve ll d as by from about into so if than then there would could should will can
    may might not no any some kind type""".split()  # noqa: SIM905
)
STOP_CHARACTERS = frozenset("的了是在我你他她它们吗呢吧啊呀和与就都也很还这那哪什么怎个有不")
# The stemmer cannot tell that these are forms of one word.
IRREGULAR = dict(
    pair.split(":")
    for pair in """went:go gone:go bought:buy made:make took:take taken:take got:get gave:give
    given:give met:meet ran:run saw:see seen:see said:say told:tell wrote:write
    written:write won:win lost:lose found:find began:begin built:build broke:break
    broken:break chose:choose chosen:choose came:come ate:eat felt:feel flew:fly
    kept:keep paid:pay sent:send sold:sell spent:spend taught:teach thought:think
    drove:drive drew:draw grew:grow children:child kids:child kid:child people:person""".split()  # noqa: SIM905
)

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_LETTER = rf"[^\W_{_UNSPACED}]"
_RUN = re.compile(f"[{_UNSPACED}]+")
_TOKEN = re.compile(rf"{_LETTER}++(?:(?:[-_./@]|::){_LETTER}++)*+(?:(?:\+\+|#)(?!{_LETTER}))?")
_JOINT = re.compile(r"[-_./@:]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_IDENTIFYING = re.compile(r"[+#_@:]|\d.{3}|.{3}\d|\w\w[./]\w")
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = forks.Lock()


def normal(text: str) -> str:
    """Without case, accents or full-width forms."""
    if text.isascii():
        return text.lower()
    return normalized("NFC", _ACCENT.sub("", normalized("NFKD", text))).casefold()


def terms(text: str) -> set[str]:
    """Stems; identifiers both whole and in parts; characters and their pairs where a script has no spaces."""
    text = normal(text)
    found: set[str] = set().union(*map(_token_terms, _TOKEN.findall(text)))
    if not text.isascii():
        for run in _RUN.findall(text):
            found.update(set(run) - STOP_CHARACTERS)
            pairs = map(str.__add__, run, run[1:])
            found.update(pair for pair in pairs if not STOP_CHARACTERS.issuperset(pair))
    return found


def identifiers(text: str) -> set[str]:
    """The terms that are only of use if matched exactly: ORD-2025-1234, C++, DATABASE_URL."""
    return {token[:MAX_TERM] for token in _TOKEN.findall(normal(text)) if _IDENTIFYING.search(token)}


def is_mostly_unspaced(text: str) -> bool:
    return sum(map(len, _RUN.findall(text))) > len(_TOKEN.findall(text))


@lru_cache(maxsize=50_000)
def _token_terms(token: str) -> tuple[str, ...]:
    parts = _JOINT.split(token)
    words = [IRREGULAR.get(part, part[:MAX_TERM]) for part in parts if part not in STOP_WORDS]
    with _stemmer_lock:
        stems: list[str] = _stemmer.stemWords(words)
    return (*stems, token[:MAX_TERM]) if _IDENTIFYING.search(token) else tuple(stems)
