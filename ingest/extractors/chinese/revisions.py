"""Taking things back: corrections of what was said, and plans that are put off or called off."""

import re
from datetime import timedelta

from graphmem.ingest.extractors.base import Known, Name
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.endings import named_facts
from graphmem.ingest.extractors.chinese.moods import is_question
from graphmem.ingest.extractors.chinese.phrases import phrases
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of
from graphmem.ingest.extractors.chinese.wordings import SORTS

_DENIAL = re.compile("(?:不是|不在|并非|而非|不叫|没在|(?<![重改])[说写记打听填看当]成了?)[在对用]?")
_NEWS = timedelta(days=40)
"""A value that began this lately is a change, whatever else the message apologises for."""
_AFFIRMATION = re.compile(r"(?<!不)(?:是|叫|应为|改成|改为)[在对]?|^\*|^在|^对")


def read_corrections(scene: Scene) -> None:
    starred = scene.text.startswith("*") or scene.text.endswith("*")
    admitted = starred or any(clause.find("correcting") for clause in scene.clauses)
    admitted |= scene.says("quoting_oneself") and (scene.says("actually") or "不对" in scene.text)
    denied = _denied(scene)
    if not (admitted or denied or scene.says("all_along")):
        return
    for mistake in denied:
        if (
            not _correct_by_claim(scene, mistake)
            and not _correct_by_name(scene, [mistake], guess=True)
            and admitted
        ):
            scene.add(Draft(scene.clauses[0], mistake.subject, mistake.relation, mistake.object, "never"))
    if denied:
        return
    if any(_deny_tie(scene, clause) for clause in scene.clauses):
        return
    named = [fact for clause in scene.clauses for fact in named_facts(scene, clause)]
    corrected = [_correct_unnamed(scene, draft, named, admitted) for draft in list(scene.drafts)]
    if admitted and not any(corrected):
        facts = [fact for fact in (*named, *scene.latest[:8]) if fact.status == "open"]
        just_said = [fact for fact in facts if fact.message_id in {said.id for said in scene.context.recent}]
        if not _correct_by_name(scene, facts, guess=False) and len(set(just_said)) == 1:
            _correct_by_name(scene, just_said[:1], guess=True)


def _deny_tie(scene: Scene, clause: Clause) -> bool:
    """他俩从来不是一对."""
    couples = [fact for fact in scene.latest if fact.relation == "partner_of" and fact.holds]
    named = [
        fact
        for fact in couples
        if any(same(side, name) for side in (fact.subject, fact.object) for name in scene.named)
    ]
    for fact in named[:1] if clause.find("no_couple") else ():
        scene.add(Draft(clause, fact.subject, fact.relation, fact.object, "never"))
        return True
    return False


def _denied(scene: Scene) -> list[Known]:
    """The facts whose object follows 不是, or is said never to have been true."""
    denied: list[Known] = []
    for clause in scene.clauses:
        for found in _DENIAL.finditer(clause.text) if clause.real or "以为" in clause.text else ():
            name = clause.words[found.end()].entity if found.end() < len(clause.text) else None
            if name and not (found[0][0] in "不没" and clause.text.endswith(("了", "啦"))):
                denied += [fact for fact in scene.facts(None, object=name) if fact.status == "open"][:1]
        if clause.find("never") and not scene.drafts_of(clause):
            denied += [fact for fact in named_facts(scene, clause) if fact.status == "open"][:1] * scene.says(
                "correcting"
            )
    for draft in [draft for draft in scene.drafts if draft.kind == "never" and not draft.cancels]:
        facts = [
            fact for fact in scene.facts(draft.subject, draft.relation) if same(fact.object, draft.object)
        ]
        denied += facts[:1]
    return list(dict.fromkeys(denied))


def _asserts(draft: Draft) -> bool:
    return draft.kind in ("holds", "starts") and not draft.past


def _correct_by_claim(scene: Scene, mistake: Known) -> bool:
    for draft in scene.drafts:
        if _asserts(draft) and draft.relation == mistake.relation and not same(draft.object, mistake.object):
            if not draft.clause.references:
                draft.subject = mistake.subject
            if same(draft.subject, mistake.subject):
                _replace(scene, draft, mistake)
                return True
    return False


def _replace(scene: Scene, draft: Draft, mistake: Known) -> None:
    draft.corrects, draft.replaces, draft.switches = True, mistake.object, False
    scene.drafts[:] = [
        other
        for other in scene.drafts
        if not (
            other.relation == mistake.relation
            and same(other.object, mistake.object)
            and same(other.subject, mistake.subject)
        )
    ]


def _correct_unnamed(scene: Scene, draft: Draft, named: list[Known], admitted: bool) -> bool:
    """A claim in a message that owns up to a mistake corrects the value that it contradicts."""
    recent = draft.start is not None and scene.message.time - draft.start.start < _NEWS
    if (
        (recent and not named)
        or not _asserts(draft)
        or draft.replaces
        or not (admitted or draft.clause.find("all_along"))
    ):
        return False
    if not draft.clause.references and not scene.subjects and not scene.facts(draft.subject, draft.relation):
        draft.subject = next(
            (fact.subject for fact in scene.latest if fact.relation == draft.relation), draft.subject
        )
    facts = [fact for fact in scene.facts(draft.subject, draft.relation) if fact.status == "open"]
    restated = next((fact for fact in facts if same(fact.object, draft.object)), None)
    if restated:
        if admitted and draft.clause.find("quoting_oneself"):  # this is the mistake, said again
            scene.drafts.remove(draft)
            return False
        draft.corrects = admitted and draft.start is not None and draft.start != restated.start
        draft.replaces = restated.object if draft.corrects else None
        return draft.corrects
    if _is_late_news(draft, facts) and not any(fact in named for fact in facts):
        return False
    one = scene.ontology.relation(draft.relation).one or draft.relation == "follows_diet"
    mistakes = [fact for fact in facts if fact in named] or (facts if one or admitted else [])
    if mistakes and (admitted or one):
        _replace(scene, draft, mistakes[0])
    return bool(mistakes)


def _is_late_news(draft: Draft, facts: list[Known]) -> bool:
    """才知道他一月就跳槽了 takes nothing back."""
    start = draft.start if draft.kind == "starts" else None
    return start is not None and all(fact.start is None or fact.start.end <= start.start for fact in facts)


def _correct_by_name(scene: Scene, mistakes: list[Known], *, guess: bool) -> bool:
    """是苏州, or just 苏州: the right value, of the same sort as the wrong one."""
    for trust in (False, True) if guess else (False,):
        for mistake in mistakes:
            found = [
                (clause, value)
                for clause in scene.clauses
                if (value := _affirmed(scene, clause, mistake, trust))
            ]
            if found:
                fuller = [pair for pair in found if text_of(found[0][1]) in text_of(pair[1])]
                clause, value = fuller[-1]
                _replace(scene, scene.add(Draft(clause, mistake.subject, mistake.relation, value)), mistake)
                return True
    return False


def _affirmed(scene: Scene, clause: Clause, mistake: Known, guess: bool) -> Name | str | None:
    starts = [found.end() for found in _AFFIRMATION.finditer(clause.text)]
    if isinstance(mistake.object, str):
        value = re.compile(r"[a-z0-9][a-z0-9_.\-@]*").match(clause.text, starts[0] if starts else 0)
        return clause.written(*value.span()) if value else None
    sort = "pet" if mistake.object.type == "animal" else SORTS.get(mistake.relation, "thing")
    for start in (*starts, *([] if guess else [clause.skip(0)])) if clause.real else ():
        for phrase in phrases(scene, clause, start, sort, guess=guess):
            rest = clause.text[clause.skip(phrase.end) :]
            whole = rest in ("", "*", "的", "才对", "过敏") or _DENIAL.match(rest)
            if whole and not same(phrase.name, mistake.object) and not same(phrase.name, mistake.subject):
                return phrase.name
    return None


def read_jokes(scene: Scene) -> None:
    """骗你的, at the start of a message, takes back what the speaker's last one said."""
    own = [said for said in scene.context.recent[-3:] if said.speaker == scene.message.speaker]
    for clause in scene.clauses[:2] if own and not scene.says("not_joking") else ():
        cue = clause.find("kidding")
        if (
            cue
            and not is_question(clause)
            and "你" not in clause.text[: cue.start()]
            and "别" not in clause.text
        ):
            for fact in dict.fromkeys(scene.latest):
                if fact.message_id == own[-1].id and fact.status == "open":
                    scene.drafts.insert(0, Draft(clause, fact.subject, fact.relation, fact.object, "never"))
            return


def read_changed_plans(scene: Scene) -> None:
    if not (scene.says("cancelled") or scene.says("postponed")):
        return
    announced = [fact for fact in dict.fromkeys(scene.latest) if fact.status == "open" and not fact.holds]
    named = [fact for fact in announced if any(same(fact.object, name) for name in _entities(scene))]
    plans = [fact for fact in announced if fact.message_id == (named or announced)[0].message_id]
    leaving = [fact for fact in dict.fromkeys(scene.latest) if fact.holds and fact.status == "ended"]
    for clause in scene.clauses:
        cue = clause.real and (clause.find("postponed") or clause.find("cancelled"))
        if not cue or clause.has("negation", max(cue.start() - 2, 0), cue.start()):
            continue
        later = scene.clauses[clause.index :]
        dates = [time.start or time.end for other in later for time in other.times if not time.length]
        date = (
            next((window for window in reversed(dates) if scene.is_future(window)), None)
            if clause.find("postponed")
            else None
        )
        for fact in plans if date or clause.find("cancelled") else ():
            scene.drafts[:] = [
                d for d in scene.drafts if not (d.relation == fact.relation and same(d.object, fact.object))
            ]
            draft = scene.add(Draft(clause, fact.subject, fact.relation, fact.object, "starts", start=date))
            if date is None:
                draft.kind, draft.cancels = "never", True
        for fact in leaving if clause.find("cancelled") and not date else ():
            if scene.says("still") or "留" in scene.text or not plans:
                scene.add(Draft(clause, fact.subject, fact.relation, fact.object, "never", cancels=True))
        if date or clause.find("cancelled"):
            return


def _entities(scene: Scene) -> list[Name]:
    return [word.entity for clause in scene.clauses for word in clause.each_word() if word.entity]
