"""Statements about earlier statements: denials, corrections, and plans that are moved or called off."""

from dataclasses import replace
from itertools import pairwise

from graphmem.ingest.extractors.base import Known, Name
from graphmem.ingest.extractors.english.calendar import Calendar
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import PROFILES, WORDS
from graphmem.ingest.extractors.english.objects import KNOWN, LISTED, fit
from graphmem.ingest.extractors.english.phrases import Phrase, phrases
from graphmem.ingest.extractors.english.references import described, name_of
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.wordings import Slot

_RESUMABLE = ("works_at", "studies_at", "member_of", "uses", "works_on", "learning", "reports_to")
_SHORT = 45


def is_correction(scene: Scene) -> bool:
    if _is_outright(scene):
        return True
    if scene.cued("late_news") and any(clause.times for clause in scene.clauses):
        return False
    likely = scene.cued("likely_correction") or scene.cued("weak_correction")
    contrasts = [c for c in scene.clauses if _is_contrast(c)]
    if not (likely or contrasts) or any("now" in clause.asides for clause in scene.clauses):
        return False
    if any(_known_in(scene, clause) for clause in contrasts):
        dated = any(clause.times for clause in scene.clauses)
        changed = scene.cued("change") if likely and dated else not likely and (dated or scene.cued("change"))
        return not changed or any(word.low == "never" for word in scene.words)
    recent = [message.id for message in scene.context.recent[-3:] if message.speaker == scene.message.speaker]
    fresh = any(fact.message_id in recent for fact in scene.known()[:1])
    undated = not any(clause.times for clause in scene.clauses)
    short = len(scene.words) < _SHORT
    return short and (
        scene.cued("likely_correction") or (likely and fresh and undated and not scene.cued("change"))
    )


def _is_outright(scene: Scene) -> bool:
    starred = (
        scene.text.replace("**", "*").count("*") == 1
        and " * " not in scene.text
        and len(scene.words) < _SHORT
    )
    return starred or scene.cued("correction")


def _is_contrast(clause: Clause) -> bool:
    """ "Boston, not Bolton", "never lived in Bolton"."""
    if any(word.low == "never" for word in clause.words) and not clause.cued("not_a_denial"):
        return True
    if not clause.words or clause.words[0].low not in ("not", "no") or "anymore" in clause.asides:
        return False
    return (
        clause.link != "."
        or clause.words[0].low == "no"
        or (clause.before is not None and not clause.before.has_verb)
    )


def _known_in(scene: Scene, clause: Clause) -> list[Known]:
    return [
        fact
        for phrase in phrases(clause.words)
        for fact in described(scene, phrase)
        if phrase.name or phrase.head.known
    ]


def settle_denials(scene: Scene, correcting: bool) -> None:
    """A denial is news only if it denies something that is known, or says "no longer"."""
    kept = []
    for draft in scene.drafts:
        if "negated" in draft.flags:
            scene.read.add(draft.clause)
        if "negated" not in draft.flags or _deny(scene, draft, correcting):
            kept.append(draft)
    scene.drafts = kept


def _deny(scene: Scene, draft: Draft, correcting: bool) -> bool:
    facts = [
        f
        for f in scene.known(draft.subject, draft.relation)
        if draft.object is None or scene.same(f.object, draft.object)
    ]
    over = "no_longer" in draft.flags or bool(draft.clause.asides & {"anymore", "no_longer"})
    if draft.kind != "holds":
        planned = (draft.kind == "ends" and draft.tense == "future") or any(
            not f.holds and f.status == "open" for f in facts
        )
        mistaken = draft.kind == "starts" and bool(facts) and draft.tense == "past"
        draft.kind = "never"
        draft.flags |= {"cancels"} if planned else set()
        return (planned and bool(facts)) or mistaken
    if over and not (correcting and "never" in draft.flags):
        draft.kind, draft.tense = "ends", "past"
        return True
    if (
        draft.relation == "likes"
        and draft.tense == "present"
        and "denied" not in draft.flags
        and not (correcting and facts)
    ):
        draft.relation = "dislikes"
        return True
    mistake = (
        correcting
        or "never" in draft.flags
        or any(f.message_id in {m.id for m in scene.context.recent} for f in facts)
    )
    draft.kind = "never" if mistake else "ends"
    if "perfect" in draft.flags and not mistake:
        draft.tense = "past"
    return any(fact.holds for fact in facts) or (mistake and bool(facts))


def read_corrections(scene: Scene) -> None:
    stated = [d for d in scene.drafts if d.kind in ("holds", "starts") and d.object is not None]
    mentioned = [fact for clause in scene.clauses for fact in _known_in(scene, clause)]
    corrected = [draft for draft in stated if _correct(scene, draft, mentioned)]
    if not corrected:
        _correct_by_name(scene, mentioned)
    replaced = [(draft.relation, draft.replaces) for draft in scene.drafts if "corrects" in draft.flags]
    scene.drafts = [
        draft
        for draft in scene.drafts
        if "corrects" in draft.flags
        or not any(draft.relation == relation and _involves(scene, draft, old) for relation, old in replaced)
    ]


def _involves(scene: Scene, draft: Draft, value: Name | str | None) -> bool:
    mutual = scene.ontology.relation(draft.relation).symmetric and draft.kind == "never"
    return scene.same(draft.object, value) or (mutual and scene.same(draft.subject, value))


def _correct(scene: Scene, draft: Draft, mentioned: list[Known]) -> bool:
    facts = [f for f in scene.known(draft.subject, draft.relation) if f.status == "open" or f in mentioned]
    own = [fact for fact in facts if scene.same(fact.object, draft.object)]
    if own or any(scene.same(f.object, draft.object) for f in scene.known(draft.subject, draft.relation)):
        redated = (
            bool(draft.clause.times) and "granted" not in draft.flags and "again" not in draft.clause.asides
        )
        draft.flags |= {"corrects"} if redated else set()
        return redated
    answer = "answer" in draft.flags and not scene.ontology.relation(draft.relation).one
    news = (draft.kind == "starts" or answer) and not _is_outright(scene)
    if (
        news
        or draft.clause.asides & {"now"}
        or (draft.tense == "past" and draft.kind == "holds" and not draft.clause.times)
    ):
        return False
    named = [fact for fact in facts if any(scene.same(fact.object, other.object) for other in mentioned)]
    denied = [d.object for d in scene.drafts if d.kind == "never" and d.relation == draft.relation]
    named = [f for f in named if any(scene.same(f.object, old) for old in denied)] or [
        f for f in named if not _is_upheld(scene, f)
    ]
    one = scene.ontology.relation(draft.relation).one or draft.relation not in scene.ontology.relations
    rivals = named or (
        facts
        if one
        else [
            fact
            for fact in facts
            if _is_alike(scene, fact, draft.object) and (_is_outright(scene) or draft.relation == "uses")
        ]
    )
    if rivals:
        draft.flags.add("corrects")
        draft.replaces = rivals[0].object
    return bool(rivals)


def _is_upheld(scene: Scene, fact: Known) -> bool:
    """Whether the message repeats the fact as true."""
    return any(
        d.kind == "holds"
        and scene.same(d.object, fact.object)
        and not (d.clause.before and d.clause.before.cued("correction") and d.clause.link in ("", "that"))
        for d in scene.drafts
    )


def _is_alike(scene: Scene, fact: Known, value: Name | str | None) -> bool:
    if not isinstance(value, Name) or not isinstance(fact.object, Name):
        return False
    category = scene.ontology.category(value.text)
    if category or scene.ontology.category(fact.object.text):
        return category == scene.ontology.category(fact.object.text)
    return len(scene.known(fact.subject, fact.relation)) == 1


def _correct_by_name(scene: Scene, mentioned: list[Known]) -> None:
    """ "Sorry, I meant Boston": pair a new value with the fact that it fits best."""
    people = (f.object for f in mentioned if isinstance(f.object, Name) and f.object.type == "person")
    targets = [
        *mentioned,
        *(fact for person in people for fact in scene.known(person) if fact not in mentioned),
    ]
    targets = targets or [f for f in scene.known()[:6] if isinstance(f.object, Name)]
    targets = [f for f in targets if not scene.is_present(f.subject) or scene.same(f.subject, scene.speaker)]
    options = []
    for clause in scene.clauses:
        for phrase in phrases(clause.words) if clause.asserts else ():
            told = scene.drafts_of(clause) and not _is_outright(scene)
            if not (phrase.pronoun or told or _is_denied(clause, phrase)):
                options += [
                    (score, clause, fact, name)
                    for fact in targets
                    for score, name in _pairing(scene, clause, phrase, fact, targets)
                ]
    if options:
        _, clause, fact, name = max(options, key=lambda option: option[0])
        draft = Draft(fact.subject, fact.relation, name, clause, flags={"corrects"}, replaces=fact.object)
        scene.drafts = [d for d in scene.drafts if not scene.same(d.object, name)] + [draft]
        return
    for fact in mentioned if scene.cued("retraction") else ():
        if not any(scene.same(draft.object, fact.object) for draft in scene.drafts):
            scene.add(
                Draft(
                    fact.subject,
                    fact.relation,
                    fact.object,
                    scene.clauses[0],
                    "never",
                    span=(0, len(scene.text.rstrip())),
                )
            )


def _is_denied(clause: Clause, phrase: Phrase) -> bool:
    return any(word.low in ("not", "never") for word in clause.words[max(0, phrase.start - 3) : phrase.start])


def _pairing(
    scene: Scene, clause: Clause, phrase: Phrase, fact: Known, targets: list[Known]
) -> list[tuple[float, Name]]:
    found = fit(scene, Slot((fact.relation,)), phrase, fact.subject, fact.relation)
    if (
        found is None
        or found.evidence >= KNOWN
        or fact.relation not in PROFILES
        or not isinstance(fact.object, Name)
    ):
        return []
    if scene.is_present(found.name) or (phrase.name and scene.known(name_of(scene, phrase))):
        return []
    personal = phrase.sorts & {"person", "first_name"} or (phrase.name and phrase.name.guess == "person")
    if fact.relation in ("sibling_of", "parent_of") and not personal:
        return []
    if "person" in phrase.sorts and fact.object.type != "person":
        return []
    before = clause.words[: phrase.start]
    offered = not before or any(end == len(before) for _, end in WORDS["before_correction"].spans(before))
    after = clause.after  # "they're in Kiel, not Bremen"
    offered |= bool(
        after and phrase.end == len(clause.words) and _is_contrast(after) and fact in _known_in(scene, after)
    )
    if not (found.evidence >= LISTED or phrase.name) and not (
        offered and before and before[-1].low == "meant"
    ):
        return []
    if not offered and (found.evidence < LISTED or not _is_outright(scene)):
        return []
    if not _is_outright(scene) and (
        fact.relation in ("likes", "dislikes") or len(clause.words) > phrase.end + 4
    ):
        return []
    old, new = fact.object.text.lower(), found.name.text.lower()
    alike = (old[0] == new[0]) * 0.5
    alike += 2 * (
        scene.ontology.category(old) is not None
        and scene.ontology.category(old) == scene.ontology.category(new)
    )
    topical = scene.says(PROFILES[fact.relation].asked)
    score = found.evidence + offered + alike + topical - 0.2 * targets.index(fact)
    return [(score, replace(found.name, type=fact.object.type))]


def read_changed_plans(scene: Scene, calendar: Calendar) -> None:
    cancelled = next(
        (clause for clause in scene.clauses if clause.asserts and clause.cued("cancellation")), None
    )
    if not (cancelled or scene.cued("postponement")) or not (plans := _plans(scene)):
        return
    if _redirect(scene, plans[0]):
        return
    for clause in scene.clauses if scene.cued("postponement") else ():
        ahead = [p for p in calendar.of(clause, "future") if p.start and p.start.start > scene.message.time]
        old = any(p.start and plans[0].start and p.start.start == plans[0].start.start for p in ahead[-1:])
        if (
            ahead
            and not old
            and clause.asserts
            and not any(word.low == "not" for word in clause.words[:1])
            and not scene.drafts_of(clause)
        ):
            scene.read.add(clause)
            for plan in plans:
                draft = Draft(
                    plan.subject, plan.relation, plan.object, replace(clause, times=[]), "starts", "future"
                )
                draft.start = ahead[-1].start
                draft.flags |= {"switch"} if plan.relation == "uses" and scene.cued("cutover") else set()
                scene.add(draft)
            return
    if cancelled:
        again = [d for d in scene.drafts if d.kind == "starts" and d.clause.times]
        for plan in plans:
            if not any(scene.same(draft.object, plan.object) for draft in again):
                scene.drafts = [d for d in scene.drafts if not scene.same(d.object, plan.object)]
                scene.add(
                    Draft(plan.subject, plan.relation, plan.object, cancelled, "never", flags={"cancels"})
                )


def _redirect(scene: Scene, plan: Known) -> bool:
    """ "Change of plan, it's Munich instead": the same date, with another value."""
    for clause in scene.clauses:
        last = list(phrases(clause.words))[-1:] if clause.asserts and "instead" in clause.asides else []
        for phrase in last if not (clause.times or scene.drafts_of(clause)) else ():
            found = fit(scene, Slot((plan.relation,)), phrase, plan.subject, plan.relation)
            if found and phrase.name and LISTED <= found.evidence < KNOWN:
                scene.add(Draft(plan.subject, plan.relation, plan.object, clause, "never", flags={"cancels"}))
                scene.add(Draft(plan.subject, plan.relation, found.name, clause, "starts", start=plan.start))
                return True
    return False


def _plans(scene: Scene) -> list[Known]:
    """The announced facts that the message is about: those of the plan that it names, else the latest."""
    plans = scene.announced()
    named = [plan for plan in plans if any(scene.same(plan.object, r.name) for r in scene.referents)]
    topical = [p for p in plans if p.relation in PROFILES and scene.says(PROFILES[p.relation].topic)]
    chosen = named or topical or (plans if scene.cued("plan") else [])
    return [
        plan
        for plan in plans
        if chosen
        and plan.message_id == chosen[0].message_id
        and (plan in chosen or scene.same(plan.subject, chosen[0].subject))
    ]


def read_substitutions(scene: Scene) -> None:
    """ "Gideon instead of Philippa", "from Slack to Teams": the known value says what the new one is."""
    for clause in scene.clauses:
        found = (
            list(phrases(clause.words))
            if clause.asserts and not scene.drafts_of(clause) and not clause.cued("tentative")
            else []
        )
        for first, second in pairwise(found):
            link = "_".join(word.low for word in clause.words[first.end : second.start])
            departs = first.start > 0 and clause.words[first.start - 1].low == "from" and link == "to"
            if departs or link in WORDS["in_place_of"]:
                _substitute(scene, clause, *((first, second) if departs else (second, first)), departs)


def _substitute(scene: Scene, clause: Clause, old: Phrase, new: Phrase, departs: bool) -> None:
    facts = (
        [fact for fact in scene.known(object=name_of(scene, old)) if fact.status == "open"]
        if old.name
        else []
    )
    if (
        not facts
        or not new.name
        or facts[0].relation not in PROFILES
        or (departs and facts[0].relation == "lives_in")
    ):
        return
    fact = facts[0]
    found = fit(scene, Slot((fact.relation,)), new, fact.subject, fact.relation)
    if found and (clause.times or clause.asides & {"now"} or not fact.holds):
        draft = scene.add(Draft(fact.subject, fact.relation, found.name, clause, "starts"))
        draft.start, draft.replaces = (
            (None, fact.object) if fact.holds else (None if clause.times else fact.start, None)
        )


def read_returns(scene: Scene) -> None:
    """ "Back in class at Purdue this morning": a fact that had ended is named with "again"."""
    if len(scene.words) >= _SHORT or not any(clause.times for clause in scene.clauses):
        return
    for clause in scene.clauses:
        negated = any(word.low in ("not", "never") for word in clause.words)
        returns = "again" in clause.asides or clause.cued("resumption")
        if not (returns and clause.asserts) or negated or clause.cued("tentative") or scene.cued("trip"):
            continue
        for name in (name_of(scene, phrase) for phrase in phrases(clause.words) if phrase.name):
            facts = [] if any(scene.same(d.object, name) for d in scene.drafts) else scene.known(object=name)
            if facts and not any(fact.holds for fact in facts) and facts[0].relation in _RESUMABLE:
                scene.add(Draft(facts[0].subject, facts[0].relation, name, clause, "starts", "past"))
