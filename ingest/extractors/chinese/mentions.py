"""Everybody and everything that a message names, whether or not it claims anything of them."""

from collections.abc import Iterator

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase, Word
from graphmem.ingest.extractors.chinese.persons import person_at
from graphmem.ingest.extractors.chinese.phrases import first_phrase
from graphmem.ingest.extractors.chinese.scene import Scene, same

_LONGEST_FIRM = 8
_BEGINS_SCHOOL = frozenset({"city", "region", "school"})


def mentions(scene: Scene) -> list[Name]:
    names = (name for clause in scene.clauses for name in _named_in(scene, clause))
    # An unnamed relative, 林夏的妈妈, is an entity only once something is said of her.
    return [
        name
        for name in dict.fromkeys(names)
        if not same(name, scene.speaker) and (name.id or "的" not in name.text)
    ]


def _named_in(scene: Scene, clause: Clause) -> Iterator[Name]:
    position = 0
    while position < len(clause.text):
        word, reference = clause.words[position], clause.reference_at(position)
        if reference and reference.name and word.text not in ("你", "您", "你们"):
            yield reference.name
        phrase = Phrase(position, word.end, word.entity) if word.entity else None
        if not phrase and not reference and not word.stops and position not in clause.taken:
            phrase = _new_name(scene, clause, word)
        if phrase:
            yield phrase.name
        position = phrase.end if phrase else word.end


def _new_name(scene: Scene, clause: Clause, word: Word) -> Phrase | None:
    start = word.start
    if start and not clause.words[start - 1].stops and not word.kinds:
        return None
    firm = first_phrase(scene, clause, start, "firm")
    # 搬家公司 and 技术中心 end like names, and are not.
    if firm and (
        firm.end == word.end
        or (clause.find("firm", start + 2, firm.end) and firm.end - start <= _LONGEST_FIRM)
    ):
        return firm
    if school := first_phrase(scene, clause, start, "school") if word.kinds & _BEGINS_SCHOOL else None:
        return school
    if word.kinds & {"city", "region"}:
        return first_phrase(scene, clause, start, "place")
    if scene.category(word.text):
        return first_phrase(scene, clause, start, "tool")
    in_company = start and clause.text[start - 1] in "跟和与"
    if in_company and word.kinds == {"latin"} and clause.written(start, start + 1).isupper():
        return Phrase(start, word.end, Name(clause.written(start, word.end)))
    return person_at(scene, clause, start, expected=False) if in_company else None
