"""What the claims of a message mean for each other, and for what was known."""

from dataclasses import replace

from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of

_BECAUSE = ("因为", "由于", "原因是", "主要是")


def finish(scene: Scene) -> None:
    scene.drafts[:] = [draft for draft in scene.drafts if not _is_idle(scene, draft)]
    for draft in list(scene.drafts):
        if draft.kind == "holds" and scene.is_future(draft.end) and not scene.is_future(draft.start):
            scene.drafts.append(replace(draft, kind="ends", start=None))  # on its own, it can be called off
            draft.end = None
    for draft in list(scene.drafts):
        if draft.kind == "ends":
            _settle_ending(scene, draft)
        elif draft.switches and not any(other.kind == "ends" for other in _siblings(scene, draft)):
            _name_what_is_replaced(scene, draft)
        elif draft.relation == "uses" and _follows_a_move(scene, draft):
            _name_what_is_replaced(scene, draft, alike_only=True)
        elif draft.relation == "business_partner_of" and scene.says("endings.competitor_of"):
            draft.switches = True
        elif draft.relation in ("works_at", "has_role") and scene.says("second_job"):
            held = scene.held(draft.subject, draft.relation)
            is_new = held and not any(same(value, draft.object) for value in held)
            draft.alongside |= bool(is_new) and not scene.says("endings_alone.works_at")
    for draft in list(scene.drafts):
        _keep_until_replaced(scene, draft)
    _give_reasons(scene)
    for draft in list(scene.drafts):
        _end_role_with_job(scene, draft)
        _update_attribute(scene, draft)


def _siblings(scene: Scene, draft: Draft) -> list[Draft]:
    alike = (other for other in scene.drafts if other is not draft and other.relation == draft.relation)
    return [other for other in alike if same(other.subject, draft.subject)]


def _is_idle(scene: Scene, draft: Draft) -> bool:
    """Whether a claim says less than another one, or than what was known."""
    one = scene.ontology.relation(draft.relation).one
    if draft.kind == "ends" and not draft.end and _only_gives_notice(scene, draft):
        return True
    if draft.loose and one:
        firm = (other for other in _siblings(scene, draft) if not other.loose and not other.past)
        return any(not other.end and not scene.is_future(other.start) for other in firm)
    if draft.relation == "owns" and draft.generic:
        return bool(_siblings(scene, draft) or (draft.kind == "holds" and scene.facts(draft.subject, "owns")))
    fact = scene.fact_of(draft) if draft.past and not one else None
    # 我之前用Rust写过一个工具 does not say that Rust is over.
    return bool(fact and fact.holds and not scene.says("present") and not scene.says("later"))


def _only_gives_notice(scene: Scene, draft: Draft) -> bool:
    """提离职了，7月15号最后一天: the job lasts until the date that follows."""
    others = _siblings(scene, draft)
    dated = any(scene.is_future(other.end) and same(other.object, draft.object) for other in others)
    return dated or bool(
        draft.clause.find("notice") and any(scene.is_future(other.start) for other in others)
    )


def _settle_ending(scene: Scene, draft: Draft) -> None:
    if draft.object is None and scene.is_future(draft.end):  # 六月退休，在宝钢的日子不多了
        named = [
            other.object for other in _siblings(scene, draft) if other.kind == "holds" and not other.past
        ]
        if len(named) == 1:
            scene.drafts.remove(draft)
            scene.add(draft).object = named[0]
    if draft.object and not scene.fact_of(draft):  # 不做产品了, said by a 产品经理
        part = text_of(draft.object).removeprefix("吃")
        fuller = [one for one in scene.held(draft.subject, draft.relation) if part in text_of(one)]
        draft.object = fuller[0] if len(fuller) == 1 and not part.isascii() else draft.object
    fact = scene.fact_of(draft)
    if fact and fact.status == "open" and not fact.holds:  # it was only announced
        draft.kind, draft.cancels, draft.end = "never", True, None
    said = any(other.kind == "holds" and same(other.object, draft.object) for other in scene.drafts)
    if draft.object and scene.is_future(draft.end) and not fact and not said:  # so until then it holds
        scene.drafts.insert(scene.drafts.index(draft), replace(draft, kind="holds", end=None))


def _follows_a_move(scene: Scene, draft: Draft) -> bool:
    """迁完了，现在是PostgreSQL: a tool of the same kind is gone, though no wording says so."""
    if draft.replaces or draft.past or draft.end or scene.fact_of(draft) or scene.says("adding"):
        return False
    return scene.says("migrating") and not any(other.kind == "ends" for other in _siblings(scene, draft))


def _name_what_is_replaced(scene: Scene, draft: Draft, *, alike_only: bool = False) -> None:
    """换成达芬奇了 replaces the one value that may be of its kind."""
    held = [value for value in scene.held(draft.subject, draft.relation) if not same(value, draft.object)]
    category = draft.category or scene.category(text_of(draft.object))
    alike = [value for value in held if category and scene.category(text_of(value)) == category]
    named = [value for value in held if any(same(value, name) for name in scene.named)]
    unsorted = [value for value in held if not category or not scene.category(text_of(value))]
    candidates = alike if alike_only else alike or (named if not scene.says("still") else []) or unsorted
    if len(candidates) == 1:
        draft.replaces, draft.switches = candidates[0], False


def _keep_until_replaced(scene: Scene, draft: Draft) -> None:
    """明年从宁波迁到杭州 also says where it is now."""
    if draft.replaces and not draft.corrects and scene.is_future(draft.start):
        old = Draft(draft.clause, draft.subject, draft.relation, draft.replaces)
        if not scene.fact_of(old) and not any(same(other.object, old.object) for other in scene.drafts):
            scene.drafts.insert(scene.drafts.index(draft), old)


def _give_reasons(scene: Scene) -> None:
    changes = [draft for draft in scene.drafts if draft.kind in ("starts", "ends")]
    for draft in changes:
        index = draft.clause.index
        for clause in scene.clauses[max(index - 1, 0) : index + 2]:
            cue = clause.find("because", draft.position + 1 if clause is draft.clause else 0)
            if cue and clause.real and cue.end() < len(clause.text) and not draft.reason:
                draft.reason = clause.written(cue.end() if cue[0] in _BECAUSE else cue.start())


def _end_role_with_job(scene: Scene, draft: Draft) -> None:
    """Whoever leaves their one job and names no new one no longer has its title."""
    if draft.relation != "works_at" or draft.kind != "ends":
        return
    own = [other for other in scene.drafts if same(other.subject, draft.subject)]
    moved_on = any(
        other.relation == "has_role" or (other.relation == "works_at" and other.kind != "ends")
        for other in own
    )
    roles, jobs = scene.held(draft.subject, "has_role"), scene.held(draft.subject, "works_at")
    is_the_job = all(same(job, draft.object) for job in jobs) and (jobs or draft.object is None)
    if len(roles) == 1 and is_the_job and not moved_on:
        scene.vary(draft, "has_role", roles[0])


def _update_attribute(scene: Scene, draft: Draft) -> None:
    """An attribute that named a tool follows when the tool is replaced."""
    if (
        draft.relation != "uses"
        or not draft.replaces
        or draft.object is None
        or isinstance(draft.object, str)
    ):
        return
    stated = {other.relation for other in scene.drafts}
    for fact in scene.facts(draft.subject):
        is_attribute = isinstance(fact.object, str) and fact.relation not in stated
        if is_attribute and fact.holds and same(fact.object, draft.replaces):
            scene.vary(draft, fact.relation, draft.object.text)
