"""Fitting the wordings of `data/wordings.toml` to a clause."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from graphmem.ingest.extractors.chinese.clauses import MAX_CLAUSE, Clause, Phrase
from graphmem.ingest.extractors.chinese.lexicon import LISTS, any_of, data
from graphmem.ingest.extractors.chinese.phrases import phrases
from graphmem.ingest.extractors.chinese.scene import Scene
from graphmem.ingest.extractors.chinese.script import fold
from graphmem.model.ontology import Ontology
from graphmem.model.records import ClaimKind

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

    @property
    def obligatory(self) -> bool:
        return not self.optional and not self.forbidden and "$" not in self.choices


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


class Wordings:
    """The user's own wordings, then the built-in ones."""

    def __init__(self, ontology: Ontology) -> None:
        self._all = [*_own_wordings(ontology), *_built_in_wordings()]
        # Only a wording whose most telling words end in one of a clause's characters need be tried.
        self._by_character: dict[str, set[int]] = defaultdict(set)
        for number, wording in enumerate(self._all):
            for character in _key_characters(wording):
                self._by_character[character].add(number)

    def fits(self, scene: Scene, clause: Clause) -> Iterator[Fit]:
        """Each wording that fits a part of the clause whose names no earlier one has taken."""
        numbers = {number for key in ("", *clause.text) for number in self._by_character.get(key, ())}
        starts = _predicate_starts(clause)
        for number in sorted(numbers):
            wording = self._all[number]
            if all(words.search(clause.text) for words in wording.required) and _applies(
                scene, clause, wording
            ):
                yield from _fits_of(scene, clause, wording, starts)


def _own_wordings(ontology: Ontology) -> Iterator[Wording]:
    for name, relation in ontology.relations.items():
        slot = Slot(name, _SORT_OF_TYPE.get(relation.object) or relation.object or "", guess=True)
        for words in filter(str.strip, relation.wordings.get("zh", ())):
            yield _wording((Words((fold(words).replace(" ", ""),)), slot), {})


def _built_in_wordings() -> Iterator[Wording]:
    for group in data("wordings")["wordings"]:
        options = {key: value for key, value in group.items() if key != "say"}
        yield from (_wording(tuple(map(_part, line.split())), options) for line in group["say"])


def _key_characters(wording: Wording) -> set[str]:
    """The last characters of the obligatory words that are the longest, and so the rarest."""
    lists = [part.choices for part in wording.parts if isinstance(part, Words) and part.obligatory]
    rarest = max(lists, key=lambda choices: min(map(len, choices)), default=("",))
    return {word[-1:] for word in rarest}


def _wording(parts: tuple[Part, ...], options: dict[str, Any]) -> Wording:
    required = [any_of(list(part.choices)) for part in parts if isinstance(part, Words) and part.obligatory]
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


def _applies(scene: Scene, clause: Clause, wording: Wording) -> bool:
    if wording.unless and scene.near(clause, wording.unless):
        return False
    if wording.given and not scene.says(wording.given):
        return False
    if wording.needs in _CONDITIONS:
        return _CONDITIONS[wording.needs](scene, clause)
    return wording.needs is None or bool(clause.find(wording.needs))


def _tells_of_a_period(scene: Scene, clause: Clause) -> bool:
    times = clause.times
    if any(time.length and not time.length.years and not time.length.months for time in times):
        return False
    if any(time.role != "at" or (time.start and time.start.precision == "year") for time in times):
        return True
    return bool(
        _continues_a_list(scene, clause) or clause.find("former") or (clause.asks and clause.find("how_long"))
    )


def _continues_a_list(scene: Scene, clause: Clause) -> bool:
    """之后回了北京, after a dated period."""
    dated = (time for draft in scene.drafts[-2:] if draft.relation != "did" for time in draft.clause.times)
    in_a_list = any(time.role != "at" or (time.start and time.start.precision == "year") for time in dated)
    in_turn = clause.find("present") or clause.find("later") or "一直" in clause.text or clause.times
    return in_a_list and bool(in_turn)


def _lists_attributes(scene: Scene, clause: Clause) -> bool:
    """三十岁，护士; but neither 老师，… nor 测试过了."""
    is_event = clause.text.endswith("了") and not clause.find("present")
    return (clause.index > 0 or "我" in clause.text or "本人" in clause.text) and not is_event


def _lists_pets(scene: Scene, clause: Clause) -> bool:
    """两只狗，豆豆和球球."""
    before = scene.before(clause)
    counted = before and before.find("animal") and any(draft.generic for draft in scene.drafts_of(before))
    return bool(counted and _AND.search(clause.text))


_CONDITIONS: dict[str | None, Callable[[Scene, Clause], bool]] = {
    "period": _tells_of_a_period,
    "list": _continues_a_list,
    "pets_before": _lists_pets,
    "left_a_job": lambda scene, _: any(
        one.relation == "works_at" and one.kind == "ends" for one in scene.drafts
    ),
    "of_a_relative": lambda _, clause: clause.has("tie") and not clause.has("particle") and not clause.times,
    "time": lambda _, clause: bool(clause.times),
    "listing": _lists_attributes,
    "value": lambda *_: True,  # a current value to replace, which only the subject can show
}


def _fits_of(scene: Scene, clause: Clause, wording: Wording, predicates: list[int]) -> Iterator[Fit]:
    parts, reached = wording.parts, 0
    if parts[0] == "^":
        parts, starts = parts[1:], predicates
    elif isinstance(parts[0], Words) and parts[0].obligatory:
        starts = [found.start() for found in wording.required[0].finditer(clause.text)]
    else:
        last = (
            max(map(re.Match.start, wording.required[0].finditer(clause.text)))
            if wording.required
            else MAX_CLAUSE
        )
        is_name = isinstance(parts[0], Slot)
        starts = [
            word.start for word in clause.each_word() if word.start <= last and not (is_name and word.stops)
        ]
    for start in starts:
        if start >= reached and (found := next(_match(scene, clause, parts, start, first=True), None)):
            reached, filled = found
            yield Fit(wording, start, reached, filled)


def _predicate_starts(clause: Clause) -> list[int]:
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
