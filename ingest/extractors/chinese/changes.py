"""Changes that no one wording carries: the event is in one clause, and the name in another or in the past."""

import re

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase
from graphmem.ingest.extractors.chinese.endings import named_facts
from graphmem.ingest.extractors.chinese.lexicon import CUES, KINDS, data
from graphmem.ingest.extractors.chinese.moods import is_asserted
from graphmem.ingest.extractors.chinese.persons import person_at
from graphmem.ingest.extractors.chinese.phrases import first_phrase
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of
from graphmem.ingest.extractors.chinese.subjects import true_subject
from graphmem.ingest.extractors.chinese.wordings import SORTS

_CHANGING = tuple(data("cues")["changes"])
_SURE_SORTS = {"works_at": "firm", "uses": "listed_tool"}
_SETTLING = re.compile("搬|住|定居|安家|不走了|租|铺盖|房子")


def read_returns(scene: Scene, clause: Clause) -> None:
    """A value that had ended, named with 又 or 重新, holds again."""
    cue = clause.find("returning") or (scene.says("back_again") and clause.find("still", 0, 2))
    if not cue or clause.has("negation") or not is_asserted(scene, clause, len(clause.text)):
        return
    subject = subjects_at(scene, clause, cue.start())[0][0]
    facts = list(named_facts(scene, clause))
    if clause.find("reunited") and subject:
        facts = [fact for fact in facts if fact.relation == "partner_of"] or scene.facts(
            subject, "partner_of"
        )[:1]
    elif "归队" in clause.text and subject:
        facts = facts or scene.facts(subject, "member_of")[:1]
    elif scene.near(clause, "trip") or scene.near(clause, "visit"):
        return
    for fact in facts:
        claimed = any(
            draft.relation == fact.relation and draft.kind != "ends" for draft in scene.drafts_of(clause)
        )
        current = any(same(value, fact.object) for value in scene.current(fact.subject, fact.relation))
        moves = fact.relation != "lives_in" or _SETTLING.search(scene.text)
        own = same(fact.subject, subject) or fact.relation in ("uses", "customer_of")
        if fact.status == "ended" and own and moves and not current and not claimed:
            switches = fact.relation in ("uses", "follows_diet") and "回" in clause.text
            scene.add(Draft(clause, fact.subject, fact.relation, fact.object, "starts", switches=switches))
            return


def read_scattered_changes(scene: Scene) -> None:
    """搬完家了，以后快递寄扬州: the one new place in a message about a move is the new home."""
    for relation in _CHANGING:
        firm_moves = relation == "lives_in" and any(draft.relation == "located_in" for draft in scene.drafts)
        if firm_moves or not scene.says(f"changes.{relation}"):
            continue
        if any(
            draft.relation == relation and draft.kind != "ends" and not draft.past for draft in scene.drafts
        ):
            _date_by_event(scene, relation)
        elif event := _event(scene, relation):
            clause, subject = event
            values = _new_names(scene, subject, relation)
            if len(values) == 1:
                draft = scene.add(Draft(clause, subject, relation, values[0][1], "starts"))
                draft.quoted_to = values[0][0].span[1]
                if relation == "uses":
                    draft.switches, draft.category = True, scene.category(values[0][1].text)
                    draft.subject = true_subject(scene, draft, stated=False) or subject
                draft.alongside = relation == "works_at" and scene.says("second_job")


def _event(scene: Scene, relation: str) -> tuple[Clause, Name] | None:
    """The clause that tells of the change, the dated one if several do, and whose change it is."""
    for clause in sorted(scene.clauses, key=lambda clause: not clause.times):
        cue = clause.real and clause.find(f"changes.{relation}")
        if (
            not cue
            or clause.has("negation", 0, cue.start())
            or CUES["freight"].search(clause.text, cue.end())
        ):
            continue
        subjects, end = subjects_at(scene, clause, cue.start())
        subject = subjects[0] if not subjects[0] or subjects[0].type == "person" else scene.speaker
        if subject and is_asserted(scene, clause, cue.start(), end):
            return clause, subject
    return None


def _date_by_event(scene: Scene, relation: str) -> None:
    """上个月跳槽了，现在在网易: the state began with the event."""
    event = _event(scene, relation)
    drafts = [draft for draft in scene.drafts if draft.relation == relation and draft.kind != "ends"]
    if event and len(drafts) == 1 and same(event[1], drafts[0].subject) and not drafts[0].clause.times:
        is_new = not any(
            same(fact.object, drafts[0].object) for fact in scene.facts(event[1], relation) if fact.holds
        )
        moments = [
            time
            for time in event[0].times
            if time.role in ("at", "since") and not scene.is_future(time.start)
        ]
        if is_new and moments and not drafts[0].start and not drafts[0].end:
            drafts[0].start = moments[0].start


def _new_names(scene: Scene, subject: Name, relation: str) -> list[tuple[Clause, Name]]:
    current = [
        *scene.current(subject, relation),
        *(draft.object for draft in scene.drafts),
        subject,
        scene.speaker,
    ]
    found: dict[str, tuple[Clause, Name]] = {}
    for clause in scene.clauses:
        (about, *_), stated = subjects_at(scene, clause, len(clause.text))
        another = (
            stated
            and SORTS[relation] != "person"
            and not same(about, subject)
            and (not about or about.type == "person")
        )
        doubtful = not clause.real or clause.has("wish") or clause.has("negation")
        position = len(clause.text) if doubtful or another else 0
        while position < len(clause.text):
            word = clause.words[position]
            phrase = None if word.stops else _name_at(scene, clause, position, relation)
            if phrase and not any(same(phrase.name, value) for value in current):
                found[text_of(phrase.name)] = clause, phrase.name
            position = phrase.end if phrase else word.end
    former = [
        fact.object for fact in scene.facts(subject, relation) if fact.status == "ended" and not fact.holds
    ]
    if (
        not found
        and relation == "lives_in"
        and "搬回" in scene.text
        and isinstance(former[0] if former else None, Name)
    ):
        return [(scene.clauses[0], name) for name in former[:1] if isinstance(name, Name)]
    of_another = any(draft.relation == relation for draft in scene.drafts)
    if (
        not found
        and not of_another
        and relation == "partner_of"
        and (partner := scene.current_name(subject, relation))
    ):
        return [(clause, partner) for clause in scene.clauses if clause.times][:1]
    towns = [pair for text, pair in found.items() if "region" not in KINDS.get(text, ())]
    return towns or list(found.values())


def _name_at(scene: Scene, clause: Clause, position: int, relation: str) -> Phrase | None:
    if SORTS[relation] == "person":
        return person_at(scene, clause, position, expected=False)
    return first_phrase(scene, clause, position, _SURE_SORTS.get(relation, SORTS[relation]))
