"""From the wordings that fit a clause to claims."""

from graphmem.ingest.extractors.base import Known, Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase
from graphmem.ingest.extractors.chinese.moods import is_asserted
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of
from graphmem.ingest.extractors.chinese.scope import is_a_short_stay, is_passing
from graphmem.ingest.extractors.chinese.sorts import sorts
from graphmem.ingest.extractors.chinese.subjects import purpose_before, true_subject
from graphmem.ingest.extractors.chinese.wordings import Fit, Slot, Wordings
from graphmem.model.records import ClaimKind

_ONE_OF_TWO = ("works_at", "has_role", "lives_in", "studies_at")
_TALK_OF_JOBS = ("employed", "work", "changes.works_at", "endings_alone.works_at")
_THOSE_WHO = ("的人", "的都", "的也", "的朋友", "的同学", "的小伙伴")
_REACH_OF_NEGATION = 4


def read_wordings(scene: Scene, clause: Clause, wordings: Wordings) -> None:
    first = len(scene.drafts)
    for fit in wordings.fits(scene, clause):
        subjects, subject_end = subjects_at(scene, clause, fit.start)
        kind = _kind(scene, clause, fit, subject_end)
        drafts = [
            _draft(scene, Draft(clause, subject, slot.relation, phrase.name, kind), fit, slot, phrase)
            for slot, phrase in fit.filled
            for subject in subjects
            if kind and subject and not slot.old
        ]
        for draft in filter(None, drafts):
            if draft.kind != "never" or scene.fact_of(draft):
                scene.add(draft)
        if any(drafts) or not kind:  # a looser wording must not claim what was only wished for
            clause.taken.update(at for _, phrase in fit.filled for at in range(phrase.start, phrase.end))
    scene.drafts[first:] = sorted(scene.drafts[first:], key=lambda draft: draft.position)


def _kind(scene: Scene, clause: Clause, fit: Fit, subject_end: int) -> ClaimKind | None:
    if not is_asserted(scene, clause, fit.start, subject_end):
        return None
    since = max([subject_end, *(at + 1 for at in clause.taken if at < fit.start)])
    negations = [word for word in clause.each_word(since, fit.start) if "negation" in word.kinds]
    if not negations or fit.start - negations[-1].end > _REACH_OF_NEGATION:
        return None if fit.wording.kind == "ends" and is_passing(scene, clause) else fit.wording.kind
    negation, is_state = negations[-1].text, fit.wording.kind == "holds"
    if clause.find("never", 0, fit.start) or (is_state and scene.says("correcting")):
        return "never"
    no_longer = negation in ("不再", "再也不") or any(mark in clause.text[fit.start :] for mark in "了啦")
    forbids = negation in ("别", "不要") and any(slot.relation != "uses" for slot, _ in fit.filled)
    lasts = no_longer and not forbids and not is_passing(scene, clause)
    return "ends" if is_state and lasts else None


def _draft(scene: Scene, draft: Draft, fit: Fit, slot: Slot, phrase: Phrase) -> Draft | None:
    """Complete the claim that one slot makes, unless the wording misleads here."""
    clause, wording = draft.clause, fit.wording
    olds = (old.name for other, old in fit.filled if other.old and other.relation == slot.relation)
    draft.replaces, draft.position, draft.loose = next(olds, None), phrase.start, wording.loose
    draft.switches = wording.switches and not draft.replaces
    _adjust_relation(scene, draft, fit, phrase)
    if wording.subject not in (None, draft.subject.type) or (
        wording.errand and _is_errand(scene, draft, phrase)
    ):
        return None
    if wording.needs == "value" and not scene.current(draft.subject, draft.relation):
        return None
    if draft.relation == "uses":
        draft.category = scene.category(phrase.name.text) or purpose_before(clause, phrase.start)
    stated = any(reference.end <= fit.start for reference in clause.references)
    if _is_beside_the_point(scene, draft, fit, phrase, stated):
        clause.taken.update(range(phrase.start, phrase.end))  # nor may a looser wording claim it
        return None
    subject = true_subject(scene, draft, stated)
    if subject is None or same(subject, phrase.name):
        return None
    draft.subject, draft.object = (phrase.name, subject) if slot.reversed else (subject, phrase.name)
    beside = clause.find("alongside") if draft.kind != "ends" and draft.relation in _ONE_OF_TWO else None
    is_a_move = draft.relation == "lives_in" and draft.kind == "starts"  # 周末搬到太原了 says only when
    draft.alongside = beside is not None and not (is_a_move and beside[0] == "周末")
    if draft.loose and draft.kind == "holds" and clause.times and clause.find("arriving"):
        draft.kind = "starts"
    return None if draft.loose and not _may_infer(scene, draft) else draft


def _is_beside_the_point(scene: Scene, draft: Draft, fit: Fit, phrase: Phrase, stated: bool) -> bool:
    """Whether the words are about the task in hand, a short stay, or people in general."""
    clause, relation = draft.clause, draft.relation
    if not stated and clause.text.startswith(_THOSE_WHO, fit.end) and draft.kind == "holds":
        return True
    if relation == "lives_in":
        return is_a_short_stay(clause)
    if relation == "works_on":
        return draft.switches and _is_code(phrase.name) and not phrase.name.id and "项目" not in scene.text
    replaces_known = isinstance(draft.replaces, Name) and bool(draft.replaces.id)
    if relation == "owns":
        is_edit = (
            draft.kind == "starts" and "换" in clause.text and not replaces_known and _is_code(phrase.name)
        )
        is_listed = "model" in sorts(scene, clause, phrase.start, phrase.end)
        return (
            (is_edit and not is_listed)
            or draft.subject.type == "project"
            or (stated and draft.subject.type == "animal")
        )
    if relation in ("uses", "has_role") and clause.requests and not stated and not clause.times:
        return not replaces_known or bool(clause.find("requesting"))
    if relation != "uses" or replaces_known:
        return False
    return bool(clause.find("reading", 0, fit.start)) or _is_a_stray_word(scene, draft, phrase, stated)


def _is_code(name: Name) -> bool:
    return name.text.isascii() and (name.text.islower() or name.text.isupper() or "_" in name.text)


def _is_a_stray_word(scene: Scene, draft: Draft, phrase: Phrase, stated: bool) -> bool:
    """An unknown word in small letters is more often a variable or a folder than a tool."""
    clause = draft.clause
    if phrase.name.id or draft.category or not _is_code(phrase.name):
        return False
    in_use = "用" in clause.text[: phrase.start] and (stated or clause.find("reporting"))
    among_tools = any(other.relation == "uses" for other in scene.drafts)
    return not (in_use or among_tools or any(name.id and name.type == "tool" for name in scene.named))


def _adjust_relation(scene: Scene, draft: Draft, fit: Fit, phrase: Phrase) -> None:
    """The same words mean another relation with another subject or object."""
    clause, subject = draft.clause, draft.subject
    found = sorts(scene, clause, phrase.start, phrase.end)
    if draft.relation == "reports_to" and "我" in clause.text[phrase.end : max(fit.end, phrase.end + 3)]:
        draft.subject = scene.speaker  # 李娟带我们
    elif draft.relation in ("works_on", "uses") and "给我" in clause.text and not clause.requests:
        draft.subject = scene.speaker  # 领导把青鸟项目塞给我了
    elif draft.relation == "uses" and "company" in found and _buys_from_firms(scene, subject, found):
        draft.relation = "customer_of"
    elif draft.relation == "located_in" and _is_own_address(scene, draft):
        draft.relation = "lives_in"
    elif draft.relation == "business_partner_of" and draft.kind == "ends" and not scene.fact_of(draft):
        if any(same(vendor, phrase.name) for vendor in scene.held(subject, "customer_of")):
            draft.relation = "customer_of"  # 不合作了 is also said of a vendor
    elif draft.relation == "lives_in" and subject.type == "organization":
        if not same(subject, scene.current_name(scene.speaker, "works_at")):
            draft.relation = "located_in"
    elif draft.relation == "dislikes" and "不" in clause.text[fit.start : phrase.start]:
        if clause.text.endswith(("了", "啦")):
            draft.relation, draft.kind = "likes", "ends"
    elif draft.relation == "works_at" and "换" in clause.text and (known := _supplier_as(scene, phrase.name)):
        draft.relation, draft.subject, draft.switches = known.relation, known.subject, True
    elif draft.relation == "works_at" and "school" in found and not _speaks_of_work(scene, clause, subject):
        draft.relation = "studies_at"
    elif draft.relation == "uses" and draft.kind == "starts" and "gadget" in found:
        only_owns = scene.current(subject, "owns") and not scene.current(subject, "uses")
        draft.relation = "owns" if only_owns else "uses"


def _buys_from_firms(scene: Scene, subject: Name, found: set[str]) -> bool:
    """改用顺丰 is a change of vendor for a company that has vendors and no tools."""
    buyer = scene.employer() if same(subject, scene.speaker) else subject
    return "tool" not in found and bool(scene.held(buyer, "customer_of")) and not scene.held(subject, "uses")


def _supplier_as(scene: Scene, name: Name) -> Known | None:
    """换回金穗粮油 is no change of job, if they have only ever been a vendor."""
    facts = scene.facts(None, object=name)
    return facts[0] if facts and all(fact.relation in ("customer_of", "uses") for fact in facts) else None


def _is_own_address(scene: Scene, draft: Draft) -> bool:
    mentions_firm = scene.says("workplace") or scene.last_named("organization")
    return "地址" in draft.clause.text and draft.subject.type == "person" and not mentions_firm


def _speaks_of_work(scene: Scene, clause: Clause, subject: Name) -> bool:
    roles = scene.current(subject, "has_role")
    teaches = any(text_of(role).endswith(("师", "授", "长")) for role in roles)
    return (
        teaches
        or scene.says("work")
        or scene.says("teaching")
        or clause.has("job")
        or bool(clause.find("serve"))
    )


def _is_errand(scene: Scene, draft: Draft, phrase: Phrase) -> bool:
    """昨天去宜家了 and 我在医院 are no news of a job, unless the talk is of jobs."""
    clause = draft.clause
    unsure = "proper" in sorts(scene, clause, phrase.start, phrase.end)
    own = same(draft.subject, scene.speaker)
    if any(time.role == "between" and time.start and time.start.precision == "year" for time in clause.times):
        return False
    left_a_job = any(other.relation == "works_at" and other.kind == "ends" for other in scene.drafts)
    if left_a_job and (clause.times or clause.find("present")):
        return False
    if unsure and own and not ("进" in clause.text or clause.find("former") or clause.find("still")):
        return not scene.says("changes.works_at") and not scene.says("endings_alone.works_at")
    if any(scene.says(cue) for cue in _TALK_OF_JOBS):
        return False
    if scene.fact_of(draft):
        return clause.text.endswith("了") and not clause.find("returning")
    open_to_all = clause.has("venue", phrase.start, phrase.end) or clause.find(
        "open_to_all", phrase.start, phrase.end
    )
    brief = any(time.start and time.start.precision in ("instant", "day") for time in clause.times)
    return bool((open_to_all and own and not clause.find("still")) or (brief and (unsure or open_to_all)))


def _may_infer(scene: Scene, draft: Draft) -> bool:
    """Weak evidence will do if nobody else is meant, nothing is against it, and little is at stake."""
    clause, relation = draft.clause, draft.relation
    if any(reference.name in (None, scene.listener) for reference in clause.references):
        return False
    doubtful = clause.has("wish") or clause.has("relayed") or clause.find("hearsay")
    denied = clause.find(f"endings.{relation}") or (relation == "learning" and clause.has("negation"))
    if doubtful or denied or any(other.relation == relation for other in scene.drafts_of(clause)):
        return False
    displaces = scene.ontology.relation(relation).one and scene.current(draft.subject, relation)
    is_news = clause.find("arriving") and (clause.times or ("我" in clause.text and clause.find("present")))
    return not displaces or bool(is_news)
