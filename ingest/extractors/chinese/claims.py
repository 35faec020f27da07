"""From the wordings that fit a clause to claims: whose they are, and whether they are asserted at all."""

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase
from graphmem.ingest.extractors.chinese.lexicon import CUES, PURPOSES
from graphmem.ingest.extractors.chinese.pronouns import is_plural, subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of
from graphmem.ingest.extractors.chinese.sorts import sorts
from graphmem.ingest.extractors.chinese.wordings import Fit, Slot, Wording, fits
from graphmem.records import ClaimKind

_OF_COMPANIES = frozenset({"located_in", "customer_of", "competitor_of", "business_partner_of"})
_PERSONAL_PURPOSES = frozenset(
    {
        "editor",
        "notes",
        "chat",
        "crm",
        "accounting",
        "budgeting",
        "helpdesk",
        "video",
        "todo",
        "video_editor",
        "design",
    }
)


def read_wordings(scene: Scene, clause: Clause, wordings: list[Wording]) -> None:
    first = len(scene.drafts)
    for fit in fits(scene, clause, wordings):
        subjects, subject_end = subjects_at(scene, clause, fit.start)
        kind = _kind(scene, clause, fit, subject_end)
        claimed = False
        for slot, phrase in fit.filled:
            for subject in subjects if kind and not slot.old else ():
                claimed |= _claim(scene, clause, fit, slot, phrase, subject, kind or "holds")
        if claimed or not kind:
            clause.taken.update(at for _, phrase in fit.filled for at in range(phrase.start, phrase.end))
    scene.drafts[first:] = sorted(scene.drafts[first:], key=lambda draft: draft.position)


def is_asserted(scene: Scene, clause: Clause, position: int, subject_end: int = 0) -> bool:
    """Whether what stands here is said to be so, rather than wished for, suggested or merely intended."""
    effective = any(time.role == "since" for time in clause.times) and "让我" in clause.text
    if clause.has("relayed", 0, position) and not (
        effective or clause.find("correcting", 0, position) or clause.find("settled", 0, position)
    ):
        return False
    if clause.has("wish", subject_end, position):
        return False
    dated = any(scene.is_future(time.start or time.end) for time in clause.times)
    decided = dated and (scene.says("settled") or not any(word in clause.text for word in ("打算", "计划")))
    return decided or not clause.has("intent", subject_end, position)


def _kind(scene: Scene, clause: Clause, fit: Fit, subject_end: int) -> ClaimKind | None:
    if not is_asserted(scene, clause, fit.start, subject_end):
        return None
    since = max([subject_end, *(at + 1 for at in clause.taken if at < fit.start)])
    negations = [word for word in clause.each_word(since, fit.start) if "negation" in word.kinds]
    if not negations or fit.start - negations[-1].end > 4:
        return fit.wording.kind
    if clause.find("never", 0, fit.start) or (scene.says("correcting") and fit.wording.kind == "holds"):
        return "never"
    over = negations[-1].text in ("不再", "再也不") or any(
        mark in clause.text[fit.start :] for mark in "了啦"
    )
    return (
        "ends" if over and fit.wording.kind == "holds" and negations[-1].text not in ("别", "不要") else None
    )


def _claim(
    scene: Scene, clause: Clause, fit: Fit, slot: Slot, phrase: Phrase, subject: Name | None, kind: ClaimKind
) -> bool:
    old = next(
        (name.name for other, name in fit.filled if other.old and other.relation == slot.relation), None
    )
    relation, value = slot.relation, phrase.name
    if fit.wording.subject and (subject is None or subject.type != fit.wording.subject):
        return False
    if (
        subject
        and subject.type == "organization"
        and relation == "lives_in"
        and not same(subject, scene.current_name(scene.speaker, "works_at"))
    ):
        relation = "located_in"
    if (
        relation == "dislikes"
        and "不" in clause.text[fit.start : phrase.start]
        and clause.text.endswith(("了", "啦"))
    ):
        relation, kind = "likes", "ends"
    if relation == "works_at" and subject and _is_schooling(scene, clause, subject, phrase):
        relation = "studies_at"
    if relation == "uses" and kind == "starts" and "gadget" in sorts(scene, clause, phrase.start, phrase.end):
        relation = (
            "owns"
            if subject and scene.current(subject, "owns") and not scene.current(subject, "uses")
            else relation
        )
    if fit.wording.errand and _is_errand(scene, clause, phrase, subject):
        return False
    if fit.wording.needs == "value" and not (subject and scene.current(subject, relation)):
        return False
    subject = _fitting_subject(
        scene, clause, fit, relation, subject, old or (value if kind != "holds" else None)
    )
    if subject is None or same(subject, value):
        return False
    if slot.reversed:
        subject, value = value, subject
    if kind == "never" and not any(same(value, fact.object) for fact in scene.facts(subject, relation)):
        return True
    if fit.wording.loose and not _may_infer(scene, clause, subject, relation):
        return False
    draft = Draft(clause, subject, relation, value, kind, replaces=old, position=phrase.start)
    if fit.wording.loose and clause.times and clause.find("arriving"):
        draft.kind = "starts" if kind == "holds" else kind
    draft.loose = fit.wording.loose
    draft.switches = fit.wording.switches and old is None
    if relation == "uses":
        draft.category = scene.category(value.text) or purpose_before(clause, phrase.start)
    draft.alongside = (
        kind != "ends"
        and relation in ("works_at", "has_role", "lives_in", "studies_at")
        and bool(clause.find("alongside"))
    )
    scene.add(draft)
    return True


def _is_errand(scene: Scene, clause: Clause, phrase: Phrase, subject: Name | None) -> bool:
    """昨天去宜家了 and 我在医院 are no news of a job, unless the talk is of jobs."""
    if (
        scene.says("employed")
        or scene.says("work")
        or scene.says("changes.works_at")
        or scene.says("endings_alone.works_at")
    ):
        return False
    text = clause.text[phrase.start : phrase.end]
    if any(same(fact.object, phrase.name) for fact in scene.facts(subject, "works_at")):
        return clause.text.endswith("了") and not clause.find("returning")
    open_to_all = clause.has("venue", phrase.start, phrase.end) or CUES["open_to_all"].search(text)
    brief = any(time.start and time.start.precision in ("instant", "day") for time in clause.times)
    unsure = "proper" in sorts(scene, clause, phrase.start, phrase.end)
    own = same(subject, scene.speaker)
    return bool(
        (open_to_all and own and not clause.find("still"))
        or (brief and (unsure or open_to_all))
        or (
            unsure
            and own
            and not scene.drafts
            and "进" not in clause.text
            and not clause.find("former")
            and not clause.find("still")
        )
    )


def _is_schooling(scene: Scene, clause: Clause, subject: Name, phrase: Phrase) -> bool:
    """Going to a school is studying there, unless something speaks of work."""
    at_work = (
        scene.says("work")
        or scene.says("teaching")
        or any(draft.relation == "has_role" for draft in scene.drafts)
    )
    teaches = any(text_of(role).endswith(("师", "授", "长")) for role in scene.current(subject, "has_role"))
    return "school" in sorts(scene, clause, phrase.start, phrase.end) and not (
        at_work or teaches or clause.has("job") or clause.find("serve")
    )


def _may_infer(scene: Scene, clause: Clause, subject: Name, relation: str) -> bool:
    if any(reference.name is None or reference.name == scene.listener for reference in clause.references):
        return False
    if (
        (clause.has("negation", 0, len(clause.text) // 2 + 2) and relation == "learning")
        or clause.find(f"endings.{relation}")
        or clause.has("wish")
        or clause.has("relayed")
        or clause.find("hearsay")
        or any(draft.relation == relation for draft in scene.drafts_of(clause))
    ):
        return False
    one = scene.ontology.relation(relation).one
    return not (one and scene.current(subject, relation)) or bool(
        clause.find("arriving") and (clause.times or ("我" in clause.text and clause.find("present")))
    )


def purpose_before(clause: Clause, position: int) -> str | None:
    words = reversed(list(clause.each_word(0, position)))
    return next((PURPOSES[word.text] for word in words if word.text in PURPOSES), None)


def _fitting_subject(
    scene: Scene, clause: Clause, fit: Fit, relation: str, subject: Name | None, earlier: Name | None
) -> Name | None:
    """The subject, or whoever it stands for: "we" are a company to a customer and a project to a database."""
    if subject is None:
        return None
    stated = any(reference.end <= fit.start for reference in clause.references)
    if relation in _OF_COMPANIES:
        if subject.type == "person" and same(subject, scene.speaker):
            return scene.employer() if stated else _discussed_company(scene, fit) or scene.employer()
        return subject if subject.type != "person" else scene.current_name(subject, "works_at")
    if relation == "uses":
        return _user(scene, clause, fit, subject, earlier, stated)
    wanted = scene.ontology.relation(relation).subject
    if wanted not in ("person", None) or subject.type in ("person", None):
        return subject
    if subject.type == "animal":
        return (
            subject if relation in ("likes", "dislikes", "allergic_to") else None if stated else scene.speaker
        )
    people = (name for name in reversed(scene.subjects) if name.type == "person")
    return (
        subject
        if stated and relation in ("member_of", "owns") and fit.start > 0 and "我" not in clause.text
        else next(people, scene.speaker)
    )


def _discussed_company(scene: Scene, fit: Fit) -> Name | None:
    filled = [phrase.name for _, phrase in fit.filled]
    if any(slot.relation != "located_in" for slot, _ in fit.filled):
        return None
    return next(
        (
            name
            for name in (*reversed(scene.named), *scene.earlier_names)
            if name.type == "organization" and name not in filled
        ),
        None,
    )


def _user(scene: Scene, clause: Clause, fit: Fit, subject: Name, earlier: Name | None, stated: bool) -> Name:
    if not same(subject, scene.speaker) or (stated and not is_plural(clause)):
        return subject
    for name in filter(None, [earlier, *reversed(scene.named)]):
        if users := [
            fact.subject for fact in scene.facts(None, "uses", name) if fact.holds or name is earlier
        ]:
            return next((user for user in users if same(user, subject)), users[0])
    category = purpose_before(clause, fit.end) or scene.category(fit.filled[-1][1].name.text)
    for fact in scene.latest if category else ():
        if fact.relation == "uses" and fact.holds and scene.category(text_of(fact.object)) == category:
            return fact.subject
    said = [draft.subject for draft in scene.drafts if draft.relation == "uses"]
    if said or (any(same(name, scene.speaker) for name in scene.subjects) and not scene.says("ours")):
        return said[-1] if said else subject
    group = scene.last_named("project") or next(
        (fact.subject for fact in scene.latest if fact.relation == "uses"), None
    )
    purpose = purpose_before(clause, fit.end)
    technical = (purpose and purpose not in _PERSONAL_PURPOSES) or clause.find("software")
    if scene.says("ours"):
        return group or (
            scene.project() if technical or category not in (None, *_PERSONAL_PURPOSES) else scene.employer()
        )
    return (group or scene.project()) if technical else subject
