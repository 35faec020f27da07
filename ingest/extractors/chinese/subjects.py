"""Whose a claim is, when the clause does not say or says only "we"."""

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.lexicon import PURPOSES, any_of, data
from graphmem.ingest.extractors.chinese.pronouns import is_plural, subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of

_OF_COMPANIES = frozenset({"located_in", "customer_of", "competitor_of", "business_partner_of"})
_HAS_SOMEBODY = any_of(["有个", "有一个", "有位", "认识个", "认识一个"])
_OFFICE_TOOLS = frozenset(data("nouns")["shapes"]["office_tools"].split())


def next_subject(scene: Scene, clause: Clause) -> Name | None:
    """Whom a following clause with no subject is about."""
    (name, *_), end = subjects_at(scene, clause, len(clause.text))
    if not end:
        return clause.subject
    drafts = scene.drafts_of(clause)
    if _HAS_SOMEBODY.search(clause.text) and "tie" in clause.words[-1].kinds and not drafts:
        return None if same(name, scene.speaker) else name  # 我在上海有个朋友，做设计的
    if not any(same(name, side) for draft in drafts for side in (draft.subject, draft.object)):
        opening, last = clause.references[0], next(one for one in clause.references if one.end == end)
        if name and "的" in name.text and any(one.name == scene.speaker for one in clause.references[1:]):
            return scene.speaker  # 我爸给我办了转学
        first = clause.words[last.start]
        in_passing = first.kinds & {"tie", "somebody"} or first.text in ("你", "您", "你们")
        if name and name.id and "tie" in first.kinds and _is_a_child(scene, name):
            in_passing = False  # 儿子回来了，上周搬到西安
        described = name and name.type == "person" and not first.entity and "pronoun" not in first.kinds
        described = (
            described
            and not clause.has("preposition", 0, last.start)
            and clause.text[last.start - 1] in "的个位"
        )
        opens = last.start <= clause.skip(0) or clause.text[last.start - 1] in "和跟" or described
        if opens and name is None and clause.text.startswith(("是", "在", "住", "用"), clause.skip(end)):
            return None  # 男主是医生，住在上海
        closes = name and end == len(clause.text) and first.text != "我"  # 今天见了范志明
        if in_passing or not (opens or closes):
            leads = opening is not last and opening.start <= clause.skip(0)
            return opening.name if leads and (opening.name or not in_passing) else clause.subject
    elif (first_named := clause.references[0].name) and any(
        same(draft.subject, first_named) and same(draft.object, name) and draft.relation in _OF_COMPANIES
        for draft in drafts
    ):
        name = first_named  # 康宁药房是我们的客户，在南阳
    elif _is_part_of_a_self_portrait(scene, clause):
        return clause.subject
    if name:
        scene.subjects.append(name)
    return name


def _is_part_of_a_self_portrait(scene: Scene, clause: Clause) -> bool:
    """我住深圳，女朋友叫苏晴，养了只猫: the list about the speaker goes on."""
    earlier = [
        draft
        for draft in scene.drafts
        if draft.clause is not clause and draft.clause.sentence == clause.sentence
    ]
    only_names = len(scene.drafts_of(clause)) == 1 and clause.references[0].end == len(clause.text)
    listing = earlier and all(same(draft.subject, scene.speaker) for draft in earlier)
    return bool(
        listing and only_names and "tie" in clause.words[0].kinds and same(clause.subject, scene.speaker)
    )


def _is_a_child(scene: Scene, name: Name) -> bool:
    return any(same(child, name) for child in scene.held(scene.speaker, "parent_of"))


def true_subject(scene: Scene, draft: Draft, stated: bool) -> Name | None:
    """Who the subject stands for: "we" are a company to a customer, and a project to a database."""
    subject, relation = draft.subject, draft.relation
    if relation in _OF_COMPANIES:
        return _company(scene, draft, stated)
    if relation == "uses":
        is_own = same(subject, scene.speaker) and (not stated or is_plural(draft.clause))
        return _user(scene, draft) if is_own else subject
    if scene.ontology.relation(relation).subject not in ("person", None) or subject.type in ("person", None):
        return subject
    if subject.type == "animal" and (stated or relation in ("likes", "dislikes", "allergic_to")):
        return subject if scene.ontology.relation(relation).subject is None else None
    if stated and "我" not in draft.clause.text and scene.ontology.relation(relation).subject is None:
        return subject
    # A company that opens the clause is its topic: 蔚来是前年进的.
    return next((name for name in reversed(scene.subjects) if name.type == "person"), scene.speaker)


def _company(scene: Scene, draft: Draft, stated: bool) -> Name | None:
    if draft.subject.type != "person":
        return draft.subject
    if not same(draft.subject, scene.speaker):
        return scene.current_name(draft.subject, "works_at")
    discussed = scene.last_named("organization") if draft.relation == "located_in" and not stated else None
    return discussed or scene.employer()


def purpose_before(clause: Clause, position: int) -> str | None:
    """The category in 数据库用…."""
    words = reversed(list(clause.each_word(0, position)))
    return next((PURPOSES[word.text] for word in words if word.text in PURPOSES), None)


def _user(scene: Scene, draft: Draft) -> Name:
    """Whoever used the last tool of its kind, else the project, the company or the speaker."""
    if user := _earlier_user(scene, draft):
        return user
    if said := [other.subject for other in scene.drafts if other.relation == "uses"]:
        return said[-1]
    ours = scene.says("ours")
    if not ours and any(same(name, scene.speaker) for name in scene.subjects):
        return scene.speaker
    kind = draft.category if ours else purpose_before(draft.clause, draft.position)
    technical = (kind and kind not in _OFFICE_TOOLS) or draft.clause.find("software")
    if not ours and not technical:
        return scene.speaker
    users = (fact.subject for fact in scene.latest if fact.relation == "uses")
    return scene.last_named("project") or next(users, scene.project() if technical else scene.employer())


def _earlier_user(scene: Scene, draft: Draft) -> Name | None:
    changed = draft.replaces or (draft.object if draft.kind != "holds" else None)
    for tool in (changed, *reversed(scene.named)):
        facts = scene.facts(None, "uses", tool) if isinstance(tool, Name) else []
        if users := [fact.subject for fact in facts if fact.holds or tool is changed]:
            return next((user for user in users if same(user, scene.speaker)), users[0])
    facts = [fact for fact in scene.latest if fact.relation == "uses" and fact.holds and draft.category]
    return next(
        (fact.subject for fact in facts if scene.category(text_of(fact.object)) == draft.category), None
    )
