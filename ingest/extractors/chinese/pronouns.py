"""Pronouns, and the subject of a predicate."""

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.lexicon import data
from graphmem.ingest.extractors.chinese.scene import Scene, same

_SEXES = {character: sex for sex, characters in data("people")["sexes"].items() for character in characters}
WE = frozenset(["我们", "咱们", "俺们", "我俩", "我们俩", "咱俩"])
_I = frozenset(["我", "俺", "本人", "咱"])
_THEY = frozenset(["他们", "她们", "对方", "人家", "他俩", "她俩", "他们俩", "两人", "俩人"])


def antecedent(scene: Scene, pronoun: str, but: Name | None = None) -> Name | None:
    """Whom a pronoun means. In 舒桐是他姐 that is anybody `but` 舒桐."""
    if pronoun in _I or pronoun in WE:
        return scene.speaker
    if pronoun[0] in "你您":
        return scene.listener

    def others(names: list[Name], *types: str) -> list[Name]:
        return [
            one for one in names if one.type in types and not same(one, scene.speaker) and not same(one, but)
        ]

    named = [*reversed(scene.subjects), *reversed(scene.named), *scene.earlier_names]
    if pronoun == "它":
        return next(iter(others(named, "animal", "project", "organization")), None)
    if pronoun in _THEY:
        them = others(named + scene.latest_names[:4], "organization", "person")
        return next((name for name in them if not same(name, scene.employer())), next(iter(them), None))
    people = others(named, "person") or others(scene.latest_names[:24], "person")
    people = [name for name in people if scene.sexes.get(name.text, pronoun) == pronoun]
    likely = (
        name
        for name in people[:4]
        if scene.sexes.get(name.text) or _SEXES.get(name.text[-1], pronoun) == pronoun
    )
    person = next(likely, people[0] if people else None)
    if person:
        scene.sexes[person.text] = pronoun
    return person


def subjects_at(scene: Scene, clause: Clause, position: int) -> tuple[list[Name | None], int]:
    """Who the predicate at this position is about, and where their name ends."""
    found: list[Name | None] = []
    end = 0
    for reference in clause.references:
        if reference.end > position:
            break
        before = clause.words[reference.start - 1] if reference.start else None
        if before and before.text == "着" and before.start:  # 跟着
            before = clause.words[before.start - 1]
        if before and found and reference.start - end == 1 and before.text in "和跟与、":
            found.append(reference.name)
        elif len(found) > 1 and reference.start == end:  # 我跟我爸妈
            found[-1] = reference.name
        elif not before or "preposition" not in before.kinds:
            found = [reference.name]
        else:
            continue
        end = reference.end
        couple = clause.text[reference.start : end] in _THEY or clause.text.startswith(
            ("两口子", "夫妻"), end
        )
        if couple and reference.name and reference.name.type == "person":
            found += filter(None, [scene.current_name(reference.name, "partner_of")])
    return found or [clause.subject], end


def is_plural(clause: Clause) -> bool:
    return any(word.text in WE for word in clause.each_word())
