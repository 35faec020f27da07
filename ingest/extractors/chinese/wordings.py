"""Fitting the wordings of `data/wordings.toml` to a clause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase
from graphmem.ingest.extractors.chinese.lexicon import LISTS, any_of, data
from graphmem.ingest.extractors.chinese.phrases import phrases
from graphmem.ingest.extractors.chinese.scene import Scene
from graphmem.ingest.extractors.chinese.script import fold
from graphmem.ontology import Ontology
from graphmem.records import ClaimKind

SORTS: dict[str, str] = data("wordings")["sorts"]
_SLOT = re.compile(r"\{([-<]?)(\w+)(?::(\w+))?(\*?)\}")
_AND = re.compile("另?一[只个]叫|小的叫|、|以及|还有|加上|[和跟与及加+/]")
_TAIL = re.compile("(?:那边|这边)?有?(?:多久|几年|多长时间)?的?[了啦]?[吗么不没吧啊呀]?")
_GAP = 8
_SORT_OF_TYPE = {"organization": "company", "animal": "pet", None: "thing"}


@dataclass(frozen=True, slots=True)
class Slot:
    relation: str
    sort: str
    guess: bool = False
    old: bool = False
    reversed: bool = False


@dataclass(frozen=True, slots=True)
class Words:
    choices: tuple[str, ...]
    optional: bool = False
    forbidden: bool = False


Part = Slot | Words | str
Filled = tuple[tuple[Slot, Phrase], ...]


@dataclass(frozen=True, slots=True)
class Wording:
    parts: tuple[Part, ...]
    required: tuple[re.Pattern[str], ...]
    """Its obligatory words. Looking for these first rules out nearly every wording at once."""
    kind: ClaimKind = "holds"
    switches: bool = False
    loose: bool = False
    """It is weak evidence: never enough to displace a value, or to speak for somebody else."""
    subject: str | None = None
    """The type that its subject must have."""
    errand: bool = False
    """The same words can tell of a mere visit."""
    needs: str | None = None
    given: str | None = None
    unless: str | None = None


@dataclass(frozen=True, slots=True)
class Fit:
    wording: Wording
    start: int
    end: int
    filled: Filled


def load_wordings(ontology: Ontology) -> list[Wording]:
    """The user's own wordings, then the built-in ones."""
    own = [
        _wording(
            (
                Words((fold(words).replace(" ", ""),)),
                Slot(name, _SORT_OF_TYPE.get(relation.object) or relation.object or "", True),
            ),
            {},
        )
        for name, relation in ontology.relations.items()
        for words in relation.wordings.get("zh", ())
        if words.strip()
    ]
    return own + [
        _wording(
            tuple(map(_part, line.split())), {key: value for key, value in group.items() if key != "say"}
        )
        for group in data("wordings")["wordings"]
        for line in group["say"]
    ]


def _wording(parts: tuple[Part, ...], options: dict[str, Any]) -> Wording:
    obligatory = [
        part for part in parts if isinstance(part, Words) and not part.optional and not part.forbidden
    ]
    required = [any_of(list(part.choices)) for part in obligatory if "$" not in part.choices]
    return Wording(parts, tuple(required), **options)


def _part(text: str) -> Part:
    if slot := _SLOT.fullmatch(text):
        mark, relation, sort, guess = slot.groups()
        return Slot(relation, sort or SORTS[relation], bool(guess), mark == "-", mark == "<")
    if text in ("^", "$", "~"):
        return text
    choices = [
        word
        for choice in text.strip("!?").split("|")
        for word in (LISTS[choice[1:]] if choice[0] == "@" else [choice])
    ]
    return Words(tuple(sorted(choices, key=len, reverse=True)), text.endswith("?"), text.startswith("!"))


def fits(scene: Scene, clause: Clause, wordings: list[Wording]) -> Iterator[Fit]:
    """Each wording that fits a part of the clause whose names no earlier one has taken."""
    for wording in wordings:
        for words in wording.required:
            if not words.search(clause.text):
                break
        else:
            if _applies(scene, clause, wording):
                yield from _fits_of(scene, clause, wording)


def _applies(scene: Scene, clause: Clause, wording: Wording) -> bool:
    if wording.unless and scene.near(clause, wording.unless):
        return False
    if wording.given and not scene.says(wording.given):
        return False
    if wording.needs == "period":
        lasting = any(
            time.role != "at" or (time.start and time.start.precision == "year") for time in clause.times
        )
        brief = any(time.length and not time.length.years and time.length.months < 3 for time in clause.times)
        listed = any(draft.start or draft.end or draft.length for draft in scene.drafts[-2:])
        lasting |= bool(clause.find("former"))
        lasting |= clause.asks and bool(clause.find("how_long"))
        return (
            lasting
            or (listed and bool(clause.find("present") or clause.find("later") or "一直" in clause.text))
        ) and not brief
    if wording.needs == "pets_before":
        last = scene.drafts[-1] if scene.drafts else None
        return bool(
            last
            and last.generic
            and last.clause is scene.before(clause)
            and last.clause.find("animal")
            and _AND.search(clause.text)
        )
    if wording.needs == "listing":  # alone at the start, 老师 is a greeting
        return clause is not scene.clauses[0] or "我" in clause.text or "本人" in clause.text
    if wording.needs == "time":
        return bool(clause.times)
    return wording.needs in (None, "value") or bool(clause.find(wording.needs))


def _fits_of(scene: Scene, clause: Clause, wording: Wording) -> Iterator[Fit]:
    parts, reached = wording.parts, 0
    if parts[0] == "^":
        parts, starts = parts[1:], predicate_starts(clause)
    elif isinstance(parts[0], Words) and not parts[0].optional:
        starts = [at for at in range(len(clause.text)) if clause.text.startswith(parts[0].choices, at)]
    else:
        starts = [word.start for word in clause.each_word()]
    for start in starts:
        if start >= reached and (found := next(_match(scene, clause, parts, start, first=True), None)):
            reached, filled = found
            yield Fit(wording, start, reached, filled)


def predicate_starts(clause: Clause) -> list[int]:
    """The start of the clause and the end of each subject, with the adverbs and negations after them."""
    starts: set[int] = set()
    for origin in (0, *(reference.end for reference in clause.references)):
        starts.update(clause.steps(origin))
        at = clause.skip(origin)
        if at < len(clause.text) and clause.words[at].kinds & {"negation", "intent"}:
            starts.update(clause.steps(clause.words[at].end))
    return sorted(starts)


def _match(
    scene: Scene, clause: Clause, parts: tuple[Part, ...], position: int, *, first: bool = False
) -> Iterator[tuple[int, Filled]]:
    if not parts:
        yield position, ()
        return
    part, rest = parts[0], parts[1:]
    for end, filled in _match_part(scene, clause, part, position, first):
        for reached, more in _match(scene, clause, rest, end, first=first and end == position):
            yield reached, filled + more


def _match_part(
    scene: Scene, clause: Clause, part: Part, position: int, first: bool
) -> Iterator[tuple[int, Filled]]:
    text = clause.text
    starts = [position] if first else list(clause.steps(position))
    if isinstance(part, Slot):
        for start in starts:
            yield from _match_list(scene, clause, part, start)
    elif isinstance(part, Words):
        ends = [
            start + len(word)
            for start in starts
            if text.startswith(part.choices, start) and clause.is_edge(start)
            for word in part.choices
            if text.startswith(word, start) and clause.is_edge(start + len(word))
        ]
        if not part.forbidden:
            yield from ((end, ()) for end in ends)
        if (
            part.optional
            or (part.forbidden and not ends)
            or ("$" in part.choices and starts[-1] == len(text))
        ):
            yield position, ()
    elif part == "~":
        for end in range(position, min(position + _GAP, len(text)) + 1):
            if end > position and "negation" in clause.words[end - 1].kinds:
                return
            yield end, ()
    elif starts[-1] == len(text) or _TAIL.fullmatch(text, starts[-1]):
        yield len(text), ()


def _match_list(scene: Scene, clause: Clause, slot: Slot, start: int) -> Iterator[tuple[int, Filled]]:
    """One name, or as many as are listed."""
    for phrase in phrases(scene, clause, start, slot.sort, guess=slot.guess):
        if phrase.start in clause.taken:
            continue
        listed = [phrase]
        while (joint := _AND.match(clause.text, listed[-1].end)) and not scene.ontology.relation(
            slot.relation
        ).one:
            guess = slot.guess or joint[0] == "、"
            following = next(phrases(scene, clause, joint.end(), slot.sort, guess=guess), None)
            if not following:
                break
            listed.append(following)
        yield listed[-1].end, tuple((slot, item) for item in listed)
