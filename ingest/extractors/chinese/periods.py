"""When each claim held, by the dates in its clause and in those beside it."""

from dataclasses import replace

from graphmem.dates import TimePhrase
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.lexicon import CUES, LISTS, NAMED, SKIPPED
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same
from graphmem.model.times import Window

_CAREER = ("works_at", "has_role")
# A date beside one of these says when something else happened: 我儿子小宇下周过生日.
_TIMELESS = frozenset({"sibling_of", "parent_of", "friend_of", "did", "has_rule", "birthday"})
_FROM_THEN_ON = tuple(LISTS["from_then_on"])
_REACH = 3
"""How many clauses a date may be from the claim that it is for."""


def date_claims(scene: Scene) -> None:
    for clause in scene.clauses:
        claims_nothing = all(draft.relation == "did" for draft in scene.drafts_of(clause))
        if clause.times and claims_nothing and _date_previous(scene, clause):
            scene.drafts[:] = [draft for draft in scene.drafts if draft.clause is not clause]
        drafts = [draft for draft in scene.drafts_of(clause) if draft.relation not in _TIMELESS]
        for draft in drafts:
            for time in _own_times(draft, drafts) or _borrowed_times(scene, draft):
                _apply(scene, draft, time)
            if draft.kind in ("holds", "starts") and not draft.start and not draft.end:
                draft.past |= _is_over(draft)


def _own_times(draft: Draft, drafts: list[Draft]) -> list[TimePhrase]:
    times = draft.clause.times
    rivals = [other for other in drafts if other.relation == draft.relation]
    if len(times) == len(rivals) > 1:
        return [times[rivals.index(draft)]]
    leaves = draft.kind != "ends" and any(verb in draft.clause.text for verb in "出走离到")
    return _as_period(times) if leaves else times


def _as_period(times: list[TimePhrase]) -> list[TimePhrase]:
    """16年7月进20年7月出, 从2016年开到2021年."""
    if len(times) == 2 and times[0].role in ("at", "since") and times[1].role in ("at", "until"):
        start, end = times[0].start, times[1].end
        if start and end and start.end <= end.start:
            return [TimePhrase((times[0].span[0], times[1].span[1]), "between", start, end)]
    return times


def _borrowed_times(scene: Scene, draft: Draft) -> list[TimePhrase]:
    """A date that an earlier clause gave: on its own, or for another part of the same change."""
    clause = draft.clause
    if any(clause.find(cue) for cue in ("present", "former", "still", "meantime")):
        return []
    dated = next((earlier for earlier in _clauses_before(scene, clause) if earlier.times), None)
    if dated is None or clause.find("meanwhile"):
        return dated.times if dated else []
    if clause.text.startswith(_FROM_THEN_ON) and scene.is_future(dated.times[0].start):
        return dated.times[:1]
    if dated.sentence != clause.sentence:
        return []
    if others := scene.drafts_of(dated):
        return dated.times if any(_is_one_change(draft, other) for other in others) else []
    dates_change = draft.kind != "holds" and all(time.role in ("at", "since") for time in dated.times)
    if clause.find("later") and dated.times[-1].role == "until":  # 住到六月，之后在济南
        return []
    before = scene.before(dated)
    looks_back = before and scene.drafts_of(before) and not before.times
    return dated.times if dates_change or (_is_only_a_date(dated) and not looks_back) else []


def _clauses_before(scene: Scene, clause: Clause) -> list[Clause]:
    return scene.clauses[max(clause.index - _REACH, 0) : clause.index][::-1]


def _is_one_change(draft: Draft, other: Draft) -> bool:
    """Leaving and joining, or a new job and its title, happen together."""
    if not same(draft.subject, other.subject):
        return False
    if draft.relation != other.relation and draft.kind == "holds":
        return (
            draft.relation in (*_CAREER, "reports_to") and other.relation in _CAREER and other.kind != "ends"
        )
    kinds = {draft.kind, other.kind}
    if draft.relation != other.relation or "holds" in kinds:
        return "holds" not in kinds
    another_value = draft.object is not None and not same(draft.object, other.object)
    return (
        another_value
        and not draft.clause.find("later")
        and ("ends" in kinds or draft.relation in ("uses", "owns"))
    )


def _is_only_a_date(clause: Clause) -> bool:
    small = SKIPPED | {"pronoun"}
    return all(word.kinds & small or word.text in LISTS["around_a_date"] for word in clause.each_word())


def _apply(scene: Scene, draft: Draft, time: TimePhrase) -> None:
    if draft.counted and time.role in ("at", "since", "between"):
        draft.start, draft.counted = None, False
    if time.role in ("between", "until") and _reaches_now(draft.clause, time):
        time = replace(time, role="since", start=time.start or draft.start, end=None)
    if time.role == "duration":
        _apply_length(draft, time)
    elif time.role == "between":
        draft.kind, draft.start, draft.end = "holds", time.start, time.end
    elif draft.kind == "ends":
        draft.end = time.end or time.start
    elif time.role in ("until", "before"):
        if draft.kind == "starts" and not draft.start:
            draft.start = time.end
        else:
            draft.kind, draft.end = "holds", time.end
    elif time.role != "at":
        draft.kind, draft.start = "starts" if scene.is_future(time.start) else draft.kind, time.start
    elif draft.kind != "holds":
        draft.start = draft.start or time.start
    elif time.start:
        _apply_moment(scene, draft, time.start)


def _reaches_now(clause: Clause, time: TimePhrase) -> bool:
    """到现在 is no end."""
    return any(own.end == time.end and CUES["present"].search(clause.text, *own.span) for own in clause.times)


def _apply_length(draft: Draft, time: TimePhrase) -> None:
    if time.length and (time.length.hours or time.length.minutes):  # 今天学了两个小时
        return
    clause, draft.length = draft.clause, time.length
    if draft.kind == "ends":  # 离职两年了
        if not any(other.role == "at" for other in clause.times):
            draft.end = draft.end or time.start
    elif not draft.start and not draft.end and not clause.find("former") and not _is_experience(clause):
        draft.start, draft.counted = time.start, True


def _apply_moment(scene: Scene, draft: Draft, window: Window) -> None:
    """A state with a plain date: 2019年我在北京住过, 去年结的婚, 下个月在上海上班."""
    clause = draft.clause
    long_ago = window.end <= scene.message.time and window.precision in ("year", "season", "month")
    if scene.is_future(window):
        incidental = draft.relation == "partner_of" or (
            draft.relation == "owns" and not clause.find("delivery")
        )
        if not incidental and not clause.find("still"):
            draft.kind, draft.start = "starts", window
    elif long_ago or clause.text.endswith("的"):
        draft.start = window
        if clause.find("only_then") and not any(time.length for time in clause.times):
            draft.end = window


def _is_experience(clause: Clause) -> bool:
    return bool(clause.find("experience")) and not clause.find("present")


def _is_over(draft: Draft) -> bool:
    """Whether an undated claim is about what used to be."""
    clause = draft.clause
    goes_on = (
        clause.find("meantime") and (clause.find("still") or "仍" in clause.text)
    ) or "继续" in clause.text
    if clause.find("recalling") or goes_on or clause.find("turns_out"):
        return False
    formerly = clause.find("former", 0, draft.position + 1) and not clause.find("present", 0, draft.position)
    studied = draft.relation == "studies_at" and clause.text.endswith(("读的", "念的", "上的"))
    back_then = draft.kind == "holds" and clause.find("meanwhile")
    return bool(formerly or studied or back_then or _is_experience(clause))


def _date_previous(scene: Scene, clause: Clause) -> bool:
    """Read a clause that only dates the claim before it: 三年了, 一直干到2020年, 下个月生效."""
    last = next((other for other in _clauses_before(scene, clause) if scene.drafts_of(other)), None)
    times = _as_period(clause.times)
    if last is None or not _dates_another(scene, clause, last, times):
        return False
    for draft in scene.drafts_of(last):
        for time in times if draft.relation not in _TIMELESS else ():
            if time.role == "until" and _reaches_now(clause, time):  # 一直干到现在
                draft.kind = "holds" if draft.kind == "starts" else draft.kind
                continue
            if time.role == "at" and scene.is_future(time.start) and last.find("present"):
                continue
            adds = (
                time.role == "between"
                or (time.role == "until" and not draft.end)
                or (time.length and not draft.length)
            )
            if adds or not (draft.start or draft.end):
                if (time.role, draft.kind) in (("at", "holds"), ("until", "starts")):
                    draft.kind = "starts" if time.role == "at" else "holds"
                _apply(scene, draft, time)
                draft.past &= not (draft.start or draft.end)
                draft.quoted_to = clause.span[1]
    return True


def _dates_another(scene: Scene, clause: Clause, last: Clause, times: list[TimePhrase]) -> bool:
    words = list(clause.each_word())
    hours = any(time.length and (time.length.hours or time.length.minutes) for time in times)
    if not clause.real or hours or any(word.kinds & (NAMED | {"known", "wish"}) for word in words):
        return False
    if clause.has("negation") and times[0].length and not clause.find("all_along"):  # 一年见不着两回
        return False
    if any(clause.find(f"changes.{draft.relation}") for draft in scene.drafts_of(last)) and last.times:
        return False
    lasting = all(time.role in ("until", "between", "since", "duration") for time in times)
    if _is_only_a_date(clause):
        opens_sentence = last.sentence != clause.sentence and clause is not scene.clauses[-1]
        return not opens_sentence and (lasting or not last.times)
    size = sum(not word.stops for word in words)
    others = [one for one in clause.references if not clause.text.startswith("家", one.end)]  # 来我家
    if lasting and (size <= 2 or any(word.text in ("住", "干", "待", "读", "用", "学") for word in words)):
        return True
    return size <= 4 and bool(clause.find("effective")) and not others and not clause.has("relayed")
