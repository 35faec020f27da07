"""Changes that no one wording carries: the event is in one clause, and the name in another or in the past."""

import re
from dataclasses import replace

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.claims import is_asserted
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.endings import named_facts
from graphmem.ingest.extractors.chinese.lexicon import data
from graphmem.ingest.extractors.chinese.persons import person_at
from graphmem.ingest.extractors.chinese.phrases import phrases
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of
from graphmem.ingest.extractors.chinese.wordings import SORTS

_CHANGING = tuple(data("cues")["changes"])
_SETTLING = re.compile("搬|住|定居|安家|不走了|租|铺盖|房子")


def read_returns(scene: Scene, clause: Clause) -> None:
    """A value that had ended, named with 又 or 重新, holds again."""
    cue = clause.find("returning")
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
    """搬完家了，以后快递寄扬州: a message that tells of a move, and names just one new place, names the new home."""
    for relation in _CHANGING:
        if not scene.says(f"changes.{relation}"):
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
                draft.alongside = relation == "works_at" and scene.says("second_job")


def _event(scene: Scene, relation: str) -> tuple[Clause, Name] | None:
    """The clause that tells of the change, the dated one if several do, and whose change it is."""
    for clause in sorted(scene.clauses, key=lambda clause: not clause.times):
        cue = clause.real and clause.find(f"changes.{relation}")
        if not cue or clause.has("negation", 0, cue.start()):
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
        position = (
            0 if clause.real and not clause.has("wish") and not clause.has("negation") else len(clause.text)
        )
        while position < len(clause.text):
            word = clause.words[position]
            if SORTS[relation] == "person":
                phrase = None if word.stops else person_at(scene, clause, position, expected=False)
            else:
                phrase = (
                    None
                    if word.stops
                    else next(
                        phrases(
                            scene, clause, position, "firm" if relation == "works_at" else SORTS[relation]
                        ),
                        None,
                    )
                )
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
    if not found and relation == "partner_of" and (partner := scene.current_name(subject, relation)):
        return [(clause, partner) for clause in scene.clauses if clause.times][:1]
    return list(found.values())


def tidy(scene: Scene) -> None:
    """Settle what the claims of a message mean for each other, and for what was known."""
    for draft in list(scene.drafts):
        if draft.kind == "holds" and scene.is_future(draft.end) and not scene.is_future(draft.start):
            scene.drafts.append(replace(draft, kind="ends", start=None))  # on its own, it can be called off
            draft.end = None
        others = [
            other
            for other in scene.drafts
            if other is not draft and other.relation == draft.relation and same(other.subject, draft.subject)
        ]
        if (
            draft.loose
            and scene.ontology.relation(draft.relation).one
            and any(
                not other.loose and not other.past and not other.end and not scene.is_future(other.start)
                for other in others
            )
        ) or (
            draft.relation == "owns"
            and draft.generic
            and (others or (draft.kind == "holds" and scene.facts(draft.subject, "owns")))
        ):
            scene.drafts.remove(draft)
        elif draft.kind == "ends":
            _call_off_if_only_announced(scene, draft)
        elif draft.switches and not any(other.kind == "ends" for other in others):
            _name_what_is_replaced(scene, draft)
        elif draft.relation == "business_partner_of" and scene.says("endings.competitor_of"):
            draft.switches = True
        elif (
            draft.relation in ("works_at", "has_role")
            and scene.says("second_job")
            and not scene.says("endings_alone.works_at")
        ):
            held = [fact.object for fact in scene.facts(draft.subject, draft.relation) if fact.holds]
            draft.alongside |= bool(held) and not any(same(value, draft.object) for value in held)


def _call_off_if_only_announced(scene: Scene, draft: Draft) -> None:
    facts = [fact for fact in scene.facts(draft.subject, draft.relation) if same(fact.object, draft.object)]
    if facts and all(fact.status == "open" and not fact.holds for fact in facts):
        draft.kind, draft.cancels, draft.end = "never", True, None
    elif not facts and draft.object and scene.is_future(draft.end):
        # News of an end to come is also news that it holds.
        if not any(other.kind == "holds" and same(other.object, draft.object) for other in scene.drafts):
            scene.drafts.insert(scene.drafts.index(draft), replace(draft, kind="holds", end=None))


def _name_what_is_replaced(scene: Scene, draft: Draft) -> None:
    """换成达芬奇了 replaces the one value that may be of its kind."""
    held = [
        fact.object
        for fact in scene.facts(draft.subject, draft.relation)
        if fact.holds and not same(fact.object, draft.object)
    ]
    category = draft.category or scene.category(text_of(draft.object))
    alike = [value for value in held if category and scene.category(text_of(value)) == category]
    named = [
        value for value in held if any(same(value, name) for name in scene.named) and not scene.says("still")
    ]
    unsorted = [value for value in held if not category or not scene.category(text_of(value))]
    candidates = alike or named or unsorted
    if len(candidates) == 1:
        draft.replaces, draft.switches = candidates[0], False
