"""Facts that no wording spells out, judged from the characters around a name.

20年一开年就来了B站 is a new job, though no wording fits it. Each such candidate is described by features, and
a linear model says whether to believe it. `scripts/train_chinese.py` trains the model.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from graphmem.ingest.extractors.base import Known, Name
from graphmem.ingest.extractors.chinese import features
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase
from graphmem.ingest.extractors.chinese.endings import ending_cue, named_facts, names_nothing
from graphmem.ingest.extractors.chinese.lexicon import data
from graphmem.ingest.extractors.chinese.moods import is_asserted
from graphmem.ingest.extractors.chinese.phrases import first_phrase, name_starts
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same
from graphmem.ingest.extractors.chinese.scope import is_a_short_stay, is_passing
from graphmem.ingest.extractors.chinese.subjects import true_subject

_SORTS: dict[str, str] = data("wordings")["hint_sorts"]
_REPLACEABLE = ("uses", "owns", "works_on", "customer_of", "follows_diet", "learning")
_MOST_CLAUSES = 20
"""A longer message is unlike those that the model has learnt from."""


@dataclass(frozen=True, slots=True)
class Hint:
    draft: Draft
    features: list[str]
    worded: bool
    """A wording has already read its name. Such a hint serves only for training."""


@cache
def _model() -> dict[str, dict[str, float]]:
    model: dict[str, dict[str, float]] = json.loads((files(__package__) / "data" / "hints.json").read_bytes())
    return model


def _score(hint: Hint) -> float:
    weights = _model()["ends" if hint.draft.kind == "ends" else "begins"]
    return sum(weights.get(feature, 0.0) for feature in hint.features)


def believed(scene: Scene) -> list[Draft]:
    """The hints that the model believes, the likeliest first."""
    scored = [(_score(hint), hint.draft) for hint in candidates(scene, worded=False)]
    return [draft for score, draft in sorted(scored, key=lambda pair: -pair[0]) if score > 0]


def read_hints(scene: Scene) -> None:
    taken: list[Draft] = []
    for draft in believed(scene):
        if not any(_competes(draft, other) for other in taken):
            taken.append(scene.add(draft))
    if taken:
        scene.drafts.sort(key=lambda draft: draft.clause.index)


def _competes(one: Draft, other: Draft) -> bool:
    return same(one.object, other.object) or (one.relation, one.kind) == (other.relation, other.kind)


def candidates(scene: Scene, *, worded: bool) -> Iterator[Hint]:
    if scene.message.role != "user" or len(scene.clauses) > _MOST_CLAUSES:
        return
    clauses = [clause for clause in scene.clauses if clause.real and not clause.requests]
    for clause in clauses:
        for start in name_starts(clause):
            if worded or start not in clause.taken:
                yield from _beginnings(scene, clause, start, worded)
    if not scene.says("correcting"):
        yield from _endings(scene, clauses, worded)


def _beginnings(scene: Scene, clause: Clause, start: int, worded: bool) -> Iterator[Hint]:
    subjects, subject_end = subjects_at(scene, clause, start)
    if not subjects[0] or is_a_short_stay(clause) or not is_asserted(scene, clause, start, subject_end):
        return
    for relation, sort in _SORTS.items():
        phrase = first_phrase(scene, clause, start, sort)
        if not phrase or phrase.start != start or not _may_be_an_object(scene, phrase):
            continue
        draft = Draft(clause, subjects[0], relation, phrase.name, position=start)
        subject = true_subject(scene, draft, bool(subject_end))
        if not subject or same(subject, phrase.name) or draft.generic or ending_cue(scene, clause, relation):
            continue
        if _is_too_doubtful(scene, draft, subject):
            continue
        held, read = scene.held(subject, relation), _is_read(scene, clause, phrase)
        if any(same(value, phrase.name) for value in held) or (read and not worded):
            continue
        changes = held and not any(time.role == "between" for time in clause.times)
        draft.subject, draft.kind = subject, "starts" if changes else "holds"
        yield Hint(draft, features.of_beginning(scene, draft, phrase, stated=bool(subject_end)), read)


def _is_too_doubtful(scene: Scene, draft: Draft, subject: Name) -> bool:
    """Whoever is on a trip or in a shop neither lives nor works there; and two guessed names are too many."""
    clause = draft.clause
    if draft.relation == "lives_in":
        return scene.near(clause, "trip")
    if draft.relation == "works_at":
        return scene.near(clause, "visit") or (clause.has("venue") and not scene.says("work"))
    return _SORTS[draft.relation] == "person" and not subject.id


def _may_be_an_object(scene: Scene, phrase: Phrase) -> bool:
    """Neither the speaker, nor a relative who has no name."""
    return not same(phrase.name, scene.speaker) and "的" not in phrase.name.text


def _is_read(scene: Scene, clause: Clause, phrase: Phrase) -> bool:
    sides = (side for draft in scene.drafts for side in (draft.object, draft.replaces, draft.subject))
    taken = not clause.taken.isdisjoint(range(phrase.start, phrase.end))
    return taken or any(same(side, phrase.name) for side in sides)


def _endings(scene: Scene, clauses: list[Clause], worded: bool) -> Iterator[Hint]:
    seen: set[Known] = set()
    for fact, clause, how in _facts_in_view(scene, clauses):
        if not fact.holds or fact in seen or not _may_end(scene, clause, fact):
            continue
        seen.add(fact)
        told = [draft for draft in scene.drafts if _bears_on(scene, draft, fact)]
        if not told or (worded and any(draft.kind == "ends" for draft in told)):
            draft = Draft(clause, fact.subject, fact.relation, fact.object, "ends")
            yield Hint(draft, features.of_ending(scene, draft, how), bool(told))


def _may_end(scene: Scene, clause: Clause, fact: Known) -> bool:
    """The model does not overrule the rules, nor end the facts of somebody who is not spoken of."""
    relation = fact.relation
    if relation not in data("cues")["endings"] or clause.find("never") or "不是" in clause.text:
        return False
    refused = clause.find(f"endings.{relation}") and not ending_cue(scene, clause, relation)
    absent = fact.subject.type == "person" and not any(
        same(fact.subject, name) for name in (scene.speaker, *scene.named)
    )
    return not (refused or absent or is_passing(scene, clause))


def _bears_on(scene: Scene, draft: Draft, fact: Known) -> bool:
    displaces = scene.ontology.relation(fact.relation).one and same(draft.subject, fact.subject)
    names_it = same(draft.object, fact.object) or same(draft.replaces, fact.object)
    return draft.relation == fact.relation and (names_it or displaces)


def _facts_in_view(scene: Scene, clauses: list[Clause]) -> Iterator[tuple[Known, Clause, str]]:
    """Known facts that the message may be about, each with the clause and the way in which it is meant."""
    for clause in clauses:
        yield from ((fact, clause, "named") for fact in named_facts(scene, clause))
    for said in scene.context.recent[-1:] if clauses else ():
        news = next((clause for clause in clauses if clause.times), clauses[0])
        for name in scene.context.mentioned(said):
            yield from ((fact, news, "raised") for fact in scene.facts(None, object=name))
    for clause in clauses:
        subject = subjects_at(scene, clause, len(clause.text))[0][0]
        own = scene.facts(subject) if subject else []
        cued = (fact for fact in own if clause.find(f"endings.{fact.relation}"))
        yield from ((fact, clause, "implied") for fact in cued if names_nothing(clause))
    for draft in scene.drafts:
        if draft.kind in ("starts", "holds") and not draft.past and draft.relation in _REPLACEABLE:
            yield from ((fact, draft.clause, "rival") for fact in scene.facts(draft.subject, draft.relation))
