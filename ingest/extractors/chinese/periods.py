"""When each claim held: the dates in its clause, those beside it, and its place in a story."""

import re
from dataclasses import replace

from dateutil.relativedelta import relativedelta

from graphmem.dates import TimePhrase
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.lexicon import NAMED
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same
from graphmem.times import EARLIEST, Window

_CAREER = ("works_at", "has_role")
# A date beside one of these says when something else happened: 我女朋友苏晴下周过生日.
_TIMELESS = frozenset({"sibling_of", "parent_of", "friend_of", "did", "has_rule"})
_FILLERS = frozenset(
    [
        "有",
        "是",
        "的",
        "从",
        "到",
        "开始",
        "起",
        "那",
        "这",
        "干",
        "做",
        "待",
        "呆",
        "住",
        "学",
        "用",
        "读",
        "养",
        "快",
        "都",
        "在",
        "过",
        "来",
        "去",
        "搬",
        "走",
        "算",
    ]
)
_EFFECTIVE = (
    "生效",
    "进厂",
    "干满",
    "拜的师",
    "报的",
    "买的",
    "提的",
    "养的",
    "学的",
    "换的",
    "去的",
    "加入",
    "走的",
    "办完",
    "入职",
    "报到",
    "开始",
    "上任",
    "到岗",
    "搬",
    "开学",
    "入学",
    "过去",
    "的事",
    "就",
    "动身",
    "出发",
    "第一天",
    "到家",
    "接回",
    "进的",
    "来的",
    "切",
    "上线",
    "签的",
    "领的",
    "办的",
    "入住",
)


def date_claims(scene: Scene) -> None:
    for clause in scene.clauses:
        if (
            clause.times
            and all(draft.relation == "did" for draft in scene.drafts_of(clause))
            and _date_previous(scene, clause)
        ):
            scene.drafts[:] = [draft for draft in scene.drafts if draft.clause is not clause]
        drafts = [draft for draft in scene.drafts_of(clause) if draft.relation not in _TIMELESS]
        for draft in drafts:
            for time in _own_times(draft, drafts) or _borrowed_times(scene, draft):
                _apply(scene, draft, time)
            _mark_past(draft)
    _close_periods(scene)
    _chain(scene)


def _own_times(draft: Draft, drafts: list[Draft]) -> list[TimePhrase]:
    times = draft.clause.times
    rivals = [other for other in drafts if other.relation == draft.relation]
    if len(times) > 1 and len(rivals) > 1 and len(times) == len(rivals):
        return [times[rivals.index(draft)]]
    return _as_period(times) if re.search("[出走离]", draft.clause.text) and draft.kind != "ends" else times


def _as_period(times: list[TimePhrase]) -> list[TimePhrase]:
    """16年7月进20年7月出."""
    if len(times) == 2 and all(time.role == "at" for time in times):
        start, end = times[0].start, times[1].end
        if start and end and start.end <= end.start:
            return [TimePhrase((times[0].span[0], times[1].span[1]), "between", start, end)]
    return times


def _borrowed_times(scene: Scene, draft: Draft) -> list[TimePhrase]:
    """A date that an earlier clause gave: on its own, or for another part of the same change."""
    clause, earlier = draft.clause, scene.before(draft.clause)
    if clause.find("present") or clause.find("former") or clause.find("still") or clause.find("meantime"):
        return []
    for _ in range(3):
        if earlier is None or (earlier.sentence != clause.sentence and not clause.find("meanwhile")):
            break
        others = scene.drafts_of(earlier)
        if earlier.times:
            together = any(_is_one_change(draft, other) for other in others)
            change = (
                draft.kind != "holds"
                and not others
                and all(time.role in ("at", "since") for time in earlier.times)
            )
            if (
                together
                or change
                or clause.find("meanwhile")
                or (
                    not others
                    and draft.relation == "lives_in"
                    and scene.is_future(earlier.times[0].start)
                    and clause.text.startswith("以后")
                )
                or (not others and _is_only_a_date(earlier) and not _follows_claim(scene, earlier))
            ):
                return earlier.times
            break
        earlier = scene.before(earlier)
    return []


def _follows_claim(scene: Scene, clause: Clause) -> bool:
    earlier = scene.before(clause)
    return bool(earlier and scene.drafts_of(earlier) and not earlier.times)


def _is_one_change(draft: Draft, other: Draft) -> bool:
    if not same(draft.subject, other.subject):
        return False
    if draft.relation == other.relation:
        changes = {draft.kind, other.kind} in ({"starts", "ends"}, {"ends"}) or (
            draft.kind == "starts" and other.kind == "starts" and draft.relation in ("uses", "owns")
        )
        return (
            changes
            and not same(draft.object, other.object)
            and draft.object is not None
            and not draft.clause.find("later")
        )
    if draft.kind == "holds":
        return (
            draft.relation in (*_CAREER, "reports_to") and other.relation in _CAREER and other.kind != "ends"
        )
    return other.kind != "holds"


def _is_only_a_date(clause: Clause) -> bool:
    return all(
        word.kinds & {"time", "adverb", "when", "particle", "link", "pronoun"} or word.text in _FILLERS
        for word in clause.each_word()
    )


def _apply(scene: Scene, draft: Draft, time: TimePhrase) -> None:
    clause = draft.clause
    if draft.counted and time.role in ("at", "since", "between"):
        draft.start, draft.counted = None, False
    if time.end and time.role in ("between", "until") and clause.find("present", *time.span):
        time = replace(time, role="since", start=time.start or draft.start, end=None)
    if time.role == "duration":
        draft.length = time.length
        if draft.kind == "ends" and any(other.role == "at" for other in clause.times):
            return
        if draft.kind == "ends":
            draft.end = draft.end or time.start
        elif not draft.start and not draft.end and not clause.find("former") and not _is_finished(clause):
            draft.start, draft.counted = time.start, True
    elif draft.kind == "ends":
        if time.role == "between":
            draft.kind, draft.start = "holds", time.start
        draft.end = time.end or time.start
    elif time.role == "between":
        draft.kind, draft.start, draft.end = "holds", time.start, time.end
    elif time.role in ("until", "before"):
        if draft.kind == "starts" and not draft.start:
            draft.start = time.end
        else:
            draft.kind, draft.end = "holds", time.end
    elif draft.kind == "starts" and draft.start and time.role == "at":
        return
    elif draft.kind != "holds" or time.role != "at":
        draft.start = time.start
        if scene.is_future(time.start) and draft.kind == "holds":
            draft.kind = "starts"
    elif time.start:
        _apply_moment(scene, draft, time.start)


def _apply_moment(scene: Scene, draft: Draft, window: Window) -> None:
    """A state with a plain date: 2019年我在北京住过, 去年结的婚, 下个月在上海上班."""
    over = window.end <= scene.message.time
    if scene.is_future(window):
        if draft.relation != "partner_of" and not draft.clause.find("still"):
            draft.kind, draft.start = "starts", window
    elif (over and window.precision in ("year", "season", "month")) or draft.clause.text.endswith("的"):
        draft.start = window
        whole = any(
            word in draft.clause.text for word in ("过", "整年", "全年", "那年", "那会", "的时候", "还在")
        )
        if whole and not any(time.length for time in draft.clause.times):
            draft.end = window


def _is_finished(clause: Clause) -> bool:
    return bool(re.search("[干做待呆住学用当读养练教开谈作班习活]过", clause.text)) and not clause.find(
        "present"
    )


def _mark_past(draft: Draft) -> None:
    clause = draft.clause
    if draft.kind in ("holds", "starts") and not draft.start and not draft.end:
        until_then = clause.find("meantime") and (clause.find("still") or "仍" in clause.text)
        former = (
            clause.find("former", 0, draft.position + 1)
            and not until_then
            and not clause.find("present", 0, draft.position)
        )
        told = any(word in clause.text for word in ("说过", "提过", "说的", "讲过", "就", "一直都"))
        studied = draft.relation == "studies_at" and clause.text.endswith(("读的", "念的", "上的"))
        draft.past |= bool(
            (former and not told)
            or (_is_finished(clause) and not told)
            or studied
            or (clause.find("meanwhile") and draft.kind == "holds")
        )


def _date_previous(scene: Scene, clause: Clause) -> bool:
    """A clause that only dates the claim before it: 三年了, 一直干到2020年, 下个月生效."""
    index = clause.index
    last = next(
        (other for other in reversed(scene.clauses[max(index - 3, 0) : index]) if scene.drafts_of(other)),
        None,
    )
    if last is None or not clause.real or clause.has("wish"):
        return False
    times = _as_period(clause.times)
    lasting = all(time.role in ("until", "between", "since", "duration") for time in times)
    brief = sum(not word.stops for word in clause.each_word()) <= 2 or any(
        word.text in ("住", "干", "待", "读", "用", "学") for word in clause.each_word()
    )
    effective = (
        any(word in clause.text for word in _EFFECTIVE)
        and sum(not word.stops for word in clause.each_word()) <= 4
    )
    if (
        clause.has("known")
        or any(word.kinds & NAMED for word in clause.each_word())
        or any(time.length and time.length.hours + time.length.minutes for time in clause.times)
    ):
        return False
    effective &= not clause.references and not clause.has("relayed")
    if not (_is_only_a_date(clause) or (lasting and brief) or effective):
        return False
    if _is_only_a_date(clause) and (
        (last.times and not lasting) or (last.sentence != clause.sentence and index + 1 < len(scene.clauses))
    ):
        return False
    for draft in scene.drafts_of(last):
        for time in times if draft.relation not in _TIMELESS else ():
            if (
                time.role == "between"
                or (time.role == "until" and not draft.end)
                or (time.length and not draft.length)
                or not (draft.start or draft.end)
            ):
                if time.role == "at" and draft.kind == "holds":
                    draft.kind = "starts"
                if time.role == "until" and draft.kind == "starts":
                    draft.kind = "holds"
                _apply(scene, draft, time)
                draft.past &= not (draft.start or draft.end)
                draft.quoted_to = clause.span[1]
    return True


def _close_periods(scene: Scene) -> None:
    """A start and an end of the same value in one message are one period."""
    for index, ending in reversed(list(enumerate(scene.drafts))):
        if ending.kind != "ends":
            continue
        for draft in reversed(scene.drafts[:index]):
            matches = draft.relation == ending.relation and same(draft.subject, ending.subject)
            if not matches or draft.kind not in ("holds", "starts") or scene.is_future(draft.start):
                continue
            told = bool(draft.start or draft.past or draft.length) and not scene.is_future(draft.start)
            in_order = not (draft.start and ending.end and ending.end.end <= draft.start.start)
            if in_order and (
                same(draft.object, ending.object)
                or (told and draft.kind == "holds")
                or (ending.object is None and told and ending.end)
            ):
                if ending.end and not scene.is_future(ending.end):
                    _set_end(draft, ending.end)
                    draft.quoted_to = ending.clause.span[1]
                    scene.drafts.remove(ending)
                else:
                    ending.object = draft.object
                    draft.kind = "starts" if draft.start else draft.kind
            break


def _set_end(draft: Draft, end: Window) -> None:
    if draft.length and not _has_stated_start(draft):
        draft.start = _shift(end, -draft.length)
    draft.kind, draft.end, draft.past = "holds", end, False


def _has_stated_start(draft: Draft) -> bool:
    return draft.start is not None and not draft.counted


def _shift(window: Window, length: relativedelta) -> Window | None:
    try:
        moved = Window(window.start + length, window.end + length, window.precision)
    except (ValueError, OverflowError):
        return None
    return moved if moved.start > EARLIEST else None


def _chain(scene: Scene) -> None:
    """In a list of periods, each begins where the last one ended."""
    stories: dict[tuple[str, str], list[Draft]] = {}
    for draft in scene.drafts:
        if draft.kind in ("holds", "starts") and not draft.alongside:
            stories.setdefault((draft.subject.text, draft.relation), []).append(draft)
    for (_, relation), story in stories.items():
        for draft in story:
            if draft.length and _has_stated_start(draft) and draft.start and not draft.end:
                end = _shift(draft.start, draft.length)
                if end and end.end + relativedelta(months=9) < scene.message.time:
                    _set_end(draft, end)
            elif draft.length and draft.end and not draft.start:
                _set_end(draft, draft.end)
        for first, second in zip(story, story[1:], strict=False):
            if (first.clause is second.clause and not scene.ontology.relation(relation).one) or same(
                first.object, second.object
            ):
                continue
            if second.clause.find("earlier") and not second.clause.find("present"):
                _link(scene, second, first)
            elif scene.ontology.relation(relation).one or second.clause.find("later"):
                _link(scene, first, second)


def _link(scene: Scene, first: Draft, second: Draft) -> None:
    if (
        first.end
        and (not second.start or (second.length and not _has_stated_start(second)))
        and not second.past
    ):
        if second.clause.find("later") or second.end or second.length:
            second.start, second.counted = first.end, False
            if second.length and not second.end and not second.clause.find("present"):
                end = _shift(first.end, second.length)
                if end and end.end + relativedelta(months=9) < scene.message.time:
                    _set_end(second, end)
    elif second.start and not first.end and not scene.is_future(second.start):
        if first.length and not _has_stated_start(first):
            _set_end(first, second.start)
        elif first.start and first.start.start < second.start.start and first.kind == "holds":
            first.kind = "starts"
            if not scene.ontology.relation(first.relation).one:
                second.replaces = first.object
    elif not second.start and not first.end and first.kind == "holds" and second.clause.find("later"):
        first.kind, first.past = ("starts", False) if _has_stated_start(first) else ("holds", True)
        first.start = first.start if first.kind == "starts" else None
