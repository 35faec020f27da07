"""A message cut into clauses, and each clause into words.

spaCy's segmentation of chat is too often wrong to build on, so words come from the lexicon and from the
entities that are known. Its tags speak for the characters that neither explains.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Protocol

from graphmem.dates import TimePhrase, find_times
from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.lexicon import CUES, KINDS, LISTS, NAMED, SKIPPED, STOPS, dictionary
from graphmem.ingest.extractors.chinese.script import MAX_READ, fold, is_han

if TYPE_CHECKING:
    from spacy.tokens import Doc

MAX_CLAUSE = 100
MAX_CLAUSES = 400

_HAN = r"[\u3400-\u9fff]"
_PUNCTUATION = r"""[^\w\s、+#/&·.\-~@$%=*'"`“”「」『』《》]|\n|\.(?![a-z0-9])|(?<!\d)~"""
_BREAK = re.compile(rf"(?:{_PUNCTUATION}|(?<={_HAN})[ \t]+(?={_HAN}))+")
_RUN_ON = re.compile(
    "(?<=[^不])(?=但是|不过(?!敏)|可是|然后|后来|而且|所以|结果)"
    "|(?<=.{5})(?=有什么|有啥|有没有|该怎么|能不能|可以吃|请问|帮我|你忘了|你还?不知道[么吗]|记得不|你知道[吧吗不]|你还记得|能不.{1,3}吗)"
    f"|(?<=[了啦])(?=现在|目前|我[在是现住])|(?<={_HAN}{{2}})(?=现在[在是住])"
)
_SPACE_AS_COMMA = re.compile(r"(?<=[\u3400-\u9fff])[a-z0-9.+#]{1,30}( )(?=[\u3400-\u9fff])")
_NAMING = re.compile("[一大小]?[只个的]?叫(?![我你他她了])|名字[叫是]|名叫|[取起]名|小名")
_LISTING = re.compile("(?:[两三四][家个门](?:项目)?|[俩仨是有])$")
_LABELS = frozenset([*LISTS["label"], *LISTS["purpose"]])
_LIST = re.compile(r"[^,。我]{2,12}[和、跟]")
_SILENT = frozenset(" \t\r\"'`“”「」『』《》")
_LATIN = re.compile(r"[a-z0-9_$@][a-z0-9_.+#\-@&=]*")
_COUNT = re.compile("[一两二三四五六七八九十几这那俩0-9]{0,3}[个只条辆台部套家名位款把架门所间份支块]")
_SINCE_THEN = re.compile(r"(?:从|自|打)[\u3400-\u9fff]{1,6}?(?:起|开始|以来)(?=就|一直|都)")
_NAME_RUN = re.compile("[ -~]{2,30}[^的了是在我你他她]{0,4}|[^的了是在我你他她吗呢啊吧呀啦不没]{2,8}")
_EXPERIENCED = re.compile("(?<=[干做待呆住学用当读养练教开谈])过")  # 干过两年 is not 过两年
_IN_NO_NAME = frozenset("的了是我你他她吗呢啊吧呀啦不没别")
_UNBROKEN = NAMED | {"plain", "namelike", "time", "latin", "known", "tie"}
_NONE: frozenset[str] = frozenset()
_PREFIXES = frozenset(word[:size] for word in KINDS for size in range(1, len(word) + 1))


class Names(Protocol):
    def familiar_at(self, text: str, start: int, limit: int) -> tuple[int, Name] | None: ...

    def stored(self, text: str) -> Name | None: ...


@dataclass(slots=True)
class Word:
    start: int
    end: int
    text: str
    kinds: frozenset[str] = _NONE
    entity: Name | None = None

    @property
    def stops(self) -> bool:
        """No name runs through it."""
        return bool(self.kinds & STOPS) and not self.kinds & NAMED


@dataclass(slots=True)
class Reference:
    """Words that stand for somebody or something that can be a subject."""

    start: int
    end: int
    name: Name | None
    """None for somebody who cannot be identified."""


@dataclass(frozen=True, slots=True)
class Phrase:
    start: int
    end: int
    name: Name


@dataclass(slots=True, eq=False)
class Clause:
    index: int
    text: str
    """Folded, and without the spaces and quotation marks around names."""
    offsets: list[int]
    """Where each character is in the message."""
    message: str
    tags: list[str]
    """For each character, the tag of its spaCy token."""
    token_starts: set[int]
    sentence: int
    mark: str
    """The punctuation after it."""
    words: list[Word] = field(default_factory=list)
    """For each character, the word that it is in."""
    times: list[TimePhrase] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    taken: set[int] = field(default_factory=set)
    """The characters that are already the object of a claim."""
    ends: dict[int, list[int]] = field(default_factory=dict)
    """For a start, where a name has been found able to end."""
    sorts: dict[tuple[int, int], set[str]] = field(default_factory=dict)
    """What each run of characters has been found to look like."""
    subject: Name | None = None
    """Who is being talked about when it begins."""
    real: bool = True
    asks: bool = False
    requests: bool = False
    """It tells the listener what to do this once."""

    @property
    def span(self) -> tuple[int, int]:
        return self.offsets[0], self.offsets[-1] + 1

    def written(self, start: int = 0, end: int | None = None) -> str:
        return self.message[self.offsets[start] : self.offsets[(end or len(self.text)) - 1] + 1]

    def each_word(self, start: int = 0, end: int | None = None) -> Iterator[Word]:
        while start < (len(self.text) if end is None else end):
            yield self.words[start]
            start = self.words[start].end

    def reference_at(self, start: int) -> Reference | None:
        return next((reference for reference in self.references if reference.start == start), None)

    def begins_token(self, position: int, *tags: str) -> bool:
        return position in self.token_starts and self.tags[position] in tags

    def is_edge(self, position: int) -> bool:
        """Whether a wording may begin or end here: not inside a name or a date."""
        if position >= len(self.text):
            return True
        word = self.words[position]
        return word.start == position or not word.kinds & _UNBROKEN

    def follows_a_comma(self, position: int) -> bool:
        """Whether two stretches were joined here, as in 大的叫林一，小的叫林二."""
        between = self.message[self.offsets[position - 1] + 1 : self.offsets[position]] if position else ""
        return "," in fold(between) or ":" in fold(between)

    def steps(self, position: int) -> Iterator[int]:
        """This position, and those reached from it over adverbs, particles and dates."""
        yield position
        while position < len(self.text) and self.words[position].kinds & SKIPPED:
            position = self.words[position].end
            yield position

    def skip(self, position: int) -> int:
        return max(self.steps(position))

    def find(self, cue: str, start: int = 0, end: int = MAX_CLAUSE) -> re.Match[str] | None:
        found = CUES[cue].search(self.text, start, end) if cue in CUES else None
        while found and not self.is_edge(found.start()):
            found = CUES[cue].search(self.text, found.start() + 1, end)
        return found

    def has(self, kind: str, start: int = 0, end: int | None = None) -> bool:
        return any(kind in word.kinds for word in self.each_word(start, end))


def split(message: str, prepared: str, doc: "Doc | None" = None) -> list[Clause]:
    text = fold(prepared[:MAX_READ])
    tags, starts = [""] * len(text), set()
    for token in doc or ():
        if token.idx < len(text):
            starts.add(token.idx)
            tags[token.idx : token.idx + len(token)] = [token.tag_] * len(token)
    for found in _SPACE_AS_COMMA.finditer(text):
        text = f"{text[: found.start(1)]},{text[found.end(1) :]}"
    clauses: list[Clause] = []
    sentence = 0
    for positions, mark in _stretches(text):
        kept = [at for at in positions if text[at] not in _SILENT or _joins_latin(text, at)]
        if 0 < len(kept) <= MAX_CLAUSE and len(clauses) < MAX_CLAUSES:
            edges = {index for index, at in enumerate(kept) if at in starts or not doc}
            folded = "".join(text[at] for at in kept)
            clauses.append(
                Clause(len(clauses), folded, kept, message, [tags[at] for at in kept], edges, sentence, mark)
            )
        sentence += any(character in "。.!?;\n" for character in mark)
    return clauses


def _stretches(text: str) -> Iterator[tuple[list[int], str]]:
    """The positions of each clause, and the punctuation after it. A name stays with what it names."""
    start = 0
    held: list[int] = []
    for found in _BREAK.finditer(text + "\n"):
        if found[0] in ",:" and (
            _NAMING.match(text, found.end())
            or (found[0] == ":" and text[start : found.start()].rpartition("的")[2] in _LABELS)
            or (
                _LISTING.search(text, max(found.start() - 8, start), found.start())
                and _LIST.match(text, found.end())
            )
        ):
            held += range(start, found.start())
        else:
            for joint in _RUN_ON.finditer(text, start + 3, found.start()):
                yield [*held, *range(start, joint.start())], ""
                start, held = joint.start(), []
            yield [*held, *range(start, found.start())], found[0]
            held = []
        start = found.end()


def _joins_latin(text: str, at: int) -> bool:
    around = text[max(at - 1, 0) : at + 2]
    return text[at] == " " and len(around) == 3 and around.isascii() and around.count(" ") == 1


def cut_words(clause: Clause, names: Names, now: datetime, planning: bool) -> None:
    if clause.words:
        return
    clause.times = _times(clause, now, planning)
    dates = dict(time.span for time in clause.times)
    while (start := len(clause.words)) < len(clause.text):
        if start in dates:
            word = Word(start, dates[start], clause.text[start : dates[start]], frozenset({"time"}))
        elif start + 1 in dates and clause.text[start] in "打自于从":
            word = Word(start, start + 1, clause.text[start], frozenset({"when"}))
        else:
            limit = min((at for at in dates if at > start), default=len(clause.text))
            word = _longest_word(clause, start, limit, names)
        clause.words += [word] * (word.end - start)


def _times(clause: Clause, now: datetime, planning: bool) -> list[TimePhrase]:
    """A date without a year is past where a particle says so. Otherwise the nearer reading is meant."""
    text = _EXPERIENCED.sub("了", clause.text)
    past = find_times(text, now=now, tense="past")
    ahead = CUES["ahead"].search(clause.text) or CUES["postponed"].search(clause.text)
    done = CUES["done"].search(clause.text) or clause.text.endswith("的")
    if not ahead and (not past or (done and not planning and not _may_lie_ahead(clause, past[0], now))):
        return past
    future = find_times(text, now=now, tense="future")
    if ahead or not future:
        return future or past
    behind, before = (
        abs(window.start - now) if (window := time.start or time.end) else timedelta()
        for time in (past[0], future[0])
    )
    leaning = 0.5 if done else 3 if planning else 1
    return future if before < behind * leaning and "一直" not in clause.text else past


def _may_lie_ahead(clause: Clause, past: TimePhrase, now: datetime) -> bool:
    """十月起我就进组了, said in July: the 了 is of a change to come, or it would say 去年十月."""
    last_year = past.start is not None and past.start.start.year < now.year
    return bool(CUES["coming"].search(clause.text) or last_year) and not CUES["over"].search(clause.text)


def _longest_word(clause: Clause, start: int, limit: int, names: Names) -> Word:
    text = clause.text
    latin = _LATIN.match(text, start, limit)
    end = latin.end() if latin else start + 1
    kinds = KINDS.get(text[start:end], _NONE) | ({"latin"} if latin else _NONE)
    if not latin and not is_han(text[start]) and text[start] not in " ·":
        return Word(start, end, text[start], frozenset({"mark"}))
    for stop in range(end + 1, limit + 1):
        if text[start:stop] not in _PREFIXES:
            break
        if text[start:stop] in KINDS:
            end, kinds = stop, KINDS[text[start:stop]]
    if since := _SINCE_THEN.match(text, start, limit):
        return Word(start, since.end(), since[0], frozenset({"when"}))
    count = _COUNT.match(text, start, limit)
    if count and count.end() >= max(end, start + 2):
        return Word(start, count.end(), count[0], frozenset({"count"}))
    if found := names.familiar_at(text, start, limit) or _stored_name(clause, start, limit, kinds, names):
        stop, entity = found
        if stop >= end:
            return Word(start, stop, text[start:stop], (kinds if stop == end else _NONE) | {"known"}, entity)
    if end == start + 1 and (
        _inside_noun(clause, start) or (text[start] in "哈欸耶滴额害" and _begins_name(text, start))
    ):
        kinds -= STOPS
    return Word(start, end, text[start:end], kinds)


def _stored_name(
    clause: Clause, start: int, limit: int, kinds: frozenset[str], names: Names
) -> tuple[int, Name] | None:
    """An entity from further back. Asking is slow, so only runs of whole tokens are tried."""
    text = clause.text
    if start not in clause.token_starts or (kinds & STOPS and clause.tags[start] not in ("NN", "NR")):
        return None
    run = _NAME_RUN.match(text, start, limit)
    for stop in range(run.end() if run else 0, start + 1, -1):
        if (stop == len(text) or stop in clause.token_starts or stop - start <= 3) and (
            entity := names.stored(text[start:stop])
        ):
            return None if inside_latin_word(text, stop) else (stop, entity)
    return None


def _begins_name(text: str, at: int) -> bool:
    return text[at : at + 2] in dictionary() and text[at + 1 : at + 2] not in ("", text[at])


def inside_latin_word(text: str, at: int) -> bool:
    return at < len(text) and bool(_LATIN.fullmatch(text, at - 1, at + 1))


def _inside_noun(clause: Clause, at: int) -> bool:
    """Whether a character that is also a small word is here part of a noun, like 都 in 都市."""
    alone = at in clause.token_starts and (at + 1 in clause.token_starts or at + 1 == len(clause.text))
    if clause.text[at] in "让给" or (
        clause.text[at + 1 : at + 2] in ("的", "了") and clause.text[at] in "用住做学"
    ):
        return False
    return (
        not alone
        and is_han(clause.text[at + 1 : at + 2] or "字")
        and clause.tags[at] in ("NN", "NR")
        and clause.text[at] not in _IN_NO_NAME | set("在也和跟")
    )
