"""Verbs with no object, whose object is the topic: what the clause before, or the other person, named."""

import re

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.lexicon import data
from graphmem.ingest.extractors.chinese.moods import is_asserted
from graphmem.ingest.extractors.chinese.phrases import first_phrase, name_starts
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Reread, Scene, same

_SORTS: dict[str, str] = data("wordings")["topic_sorts"]
_REACH = 2
"""How many clauses back the topic may be."""


def has_no_object(scene: Scene, clause: Clause, verb: re.Match[str] | None) -> bool:
    ends = verb and clause.skip(verb.end()) == len(clause.text)
    return bool(ends and clause.real and all(draft.relation == "did" for draft in scene.drafts_of(clause)))


def read_topics(scene: Scene, reread: Reread) -> None:
    """来伊利不久，去年八月进的."""
    for clause in scene.clauses:
        for relation in _SORTS:
            verb = clause.find(f"topical.{relation}")
            if not verb or not has_no_object(scene, clause, verb) or not _is_of_oneself(scene, clause, verb):
                continue
            if not clause.times and not (relation.endswith("likes") and "我" in clause.text):
                continue
            if topic := _topic(scene, clause, relation, reread):
                scene.drafts[:] = [draft for draft in scene.drafts if draft.clause is not clause]
                draft = scene.add(Draft(clause, scene.speaker, relation, topic))
                draft.kind = "starts" if clause.times and clause.times[0].role == "at" else "holds"
                scene.drafts.sort(key=lambda draft: draft.clause.index)
                break


def _is_of_oneself(scene: Scene, clause: Clause, verb: re.Match[str]) -> bool:
    subjects, end = subjects_at(scene, clause, verb.start())
    plain = is_asserted(scene, clause, verb.start(), end) and not clause.has("negation", 0, verb.start())
    bare = all(word.stops for word in clause.each_word(0, verb.start()))
    return plain and bare and same(subjects[0], scene.speaker)


def _topic(scene: Scene, clause: Clause, relation: str, reread: Reread) -> Name | None:
    earlier = [(scene, other) for other in scene.clauses[max(clause.index - _REACH, 0) : clause.index][::-1]]
    last = scene.context.recent[-1] if scene.context.recent else None
    if last and last.speaker != scene.message.speaker and last.role == "user" and clause.index <= _REACH:
        question = reread(last)
        earlier += [(question, other) for other in question.clauses[::-1][:_REACH]]
    for source, other in earlier:
        if source is scene and not relation.endswith("likes") and _claims_something(scene, other):
            return None  # the date is that claim's
        if names := _names(source, other, _SORTS[relation]):
            return names[0] if len(names) == 1 else None
    return None


def _claims_something(scene: Scene, clause: Clause) -> bool:
    return any(draft.relation != "did" for draft in scene.drafts_of(clause))


def _names(scene: Scene, clause: Clause, sort: str) -> list[Name]:
    names, reached = [], 0
    for start in name_starts(clause):
        if start >= reached and (phrase := first_phrase(scene, clause, start, sort)):
            names.append(phrase.name)
            reached = phrase.end
    return names
