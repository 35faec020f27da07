"""Give each draft its dates, from the times in its clause and in the clauses around it."""

from dataclasses import replace
from datetime import datetime

from dateutil.relativedelta import relativedelta

from graphmem.dates import TimePhrase
from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.calendar import A_STAY, Calendar
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import CUES, PROFILES
from graphmem.ingest.extractors.english.predicates import is_past
from graphmem.ingest.extractors.english.scene import Draft, Scene, Tense
from graphmem.model.times import Window


def date_drafts(scene: Scene, calendar: Calendar) -> None:
    for draft in scene.drafts:
        if ("granted" not in draft.flags or draft.kind != "holds") and "undated" not in draft.flags:
            found = calendar.of(draft.clause, "past" if "perfect" in draft.flags else draft.tense)
            anniversary = [p.role for p in found] == ["duration", "at"] and draft.tense == "present"
            for phrase in found[:1] if anniversary and draft.kind == "holds" else found:
                _apply(draft, phrase, calendar.now)
    for clause in scene.clauses:
        if clause.times and clause.asserts and not (_stated(scene, clause) or clause.cued("tentative")):
            _lend(scene, clause, calendar)
    _share(scene)
    for draft in scene.drafts:
        if "same_time" in draft.clause.asides and draft.tense == "future" and not (draft.start or draft.end):
            window = next((plan.start for plan in scene.announced()), None)
            draft.start, draft.end = (None, window) if draft.kind == "ends" else (window, None)
    for at, draft in enumerate(scene.drafts):
        _chain(draft, [other for other in scene.drafts[:at] if _same_slot(scene, draft, other)])
    for at, draft in reversed(list(enumerate(scene.drafts))):
        _close(draft, [other for other in scene.drafts[at + 1 :] if _same_slot(scene, draft, other)])
    scene.drafts = [kept for draft in scene.drafts for kept in _settle(scene, draft)]


def _stated(scene: Scene, clause: Clause) -> list[Draft]:
    return [d for d in scene.drafts_of(clause) if "granted" not in d.flags or d.kind != "holds"]


def _same_slot(scene: Scene, one: Draft, other: Draft) -> bool:
    return (
        one.relation == other.relation
        and one.clause is not other.clause
        and scene.same(one.subject, other.subject)
    )


def _apply(draft: Draft, phrase: TimePhrase, now: datetime) -> None:
    window = phrase.start or phrase.end
    if window is None or phrase.role == "before":
        return
    stretch = draft.tense == "past" and window.end > now + A_STAY and phrase.role == "at"
    if stretch and any(word.low == "next" for word in draft.clause.said):  # "the next four years in Pune"
        draft.length = relativedelta(window.end, window.start)
        draft.flags.add("sequel")
    elif phrase.role == "duration":
        if (
            any(word.low in ("next", "following", "first") for word in draft.clause.said)
            and draft.tense == "present"
        ):
            draft.tense = "past"
            draft.flags.add("sequel")
        if draft.kind == "holds" and draft.tense == "present":
            draft.start = draft.start or window
        draft.length = phrase.length
    elif phrase.role == "between":
        draft.start, draft.end = (None if draft.kind == "ends" else phrase.start), phrase.end
    elif draft.kind == "ends" or phrase.role == "until":
        draft.end = draft.end or window
    elif (
        draft.start
        and phrase.role == "at"
        and draft.start.start < window.start
        and ((draft.tense == "past" and draft.kind == "holds") or CUES["stopping"].within(draft.clause.words))
    ):
        draft.end = window
    elif draft.kind == "starts" or phrase.role != "at" or draft.start:
        draft.start = draft.start or window
        if "sequel" in draft.flags or (draft.tense == "past" and draft.kind == "holds"):
            draft.flags.add("open")
    elif draft.tense == "past":
        draft.start = window
        draft.flags.add("during")
    elif window.start > now or (window.end <= now and "weak" not in draft.flags):
        draft.start = window
    elif "weak" in draft.flags and window.precision in ("day", "week", "instant"):
        draft.flags.add("passing")


def _lend(scene: Scene, clause: Clause, calendar: Calendar) -> None:
    """ "Started yesterday", "did that until May": a clause that only dates what was said around it."""
    if clause.after and clause.after.link == "since":  # "it's been four years since I joined"
        for draft in _stated(scene, clause.after):
            window = next((p.start for p in calendar.of(clause, "past") if p.role == "duration"), None)
            if draft.kind == "ends":
                draft.end = draft.end or window
            else:
                draft.start = draft.start or window
        return
    before = clause.before
    while before and not _stated(scene, before):
        before = before.before
    heading = len(clause.words) < 3 or clause.cued("starting")
    after = (
        clause.after if before is None and heading and clause.after and _stated(scene, clause.after) else None
    )
    target = before or after
    drafts = _stated(scene, target) if target and "same_time" not in target.asides else []
    verb = next((word for word in clause.words if word.is_verb), None)
    near = after is not None or before is clause.before
    names = {word.text for word in clause.words if word.named}
    for draft in drafts:
        elsewhere = names and isinstance(draft.object, Name) and draft.object.text not in names
        if elsewhere and draft.kind == "holds" and draft.tense == "present" and clause.cued("starting"):
            continue  # what starts is the other thing
        bygone = any(word.is_verb and (is_past(word) or word.low == "been") for word in clause.words)
        ahead = draft.tense == "future" or (
            verb is not None and (clause.cued("starting") or verb.low == "will")
        )
        tense: Tense = "past" if bygone else "future" if ahead else "present" if verb else draft.tense
        for phrase in calendar.of(
            clause, "present" if verb and "be" in verb.forms and tense != "past" else tense
        ):
            _lend_one(draft, clause, phrase, near, calendar.now)


def _lend_one(draft: Draft, clause: Clause, phrase: TimePhrase, near: bool, now: datetime) -> None:
    brief = len(clause.words) < 2 or clause.cued("dating")
    stops = clause.link == "until" or CUES["stopping"].within(clause.words)
    starts = clause.cued("starting") and not stops
    if phrase.role == "duration" and (brief or clause.cued("resuming")) and near:
        _apply(draft, phrase, now)
    elif phrase.role == "duration" or phrase.role == "before":
        return
    elif stops and _outlasts(draft, phrase, now):  # "Dana left on Friday, so Omar is my manager now"
        draft.start = draft.start or (phrase.start if "now" in draft.clause.asides else None)
    elif (stops or phrase.role == "until") and (near or brief or clause.cued("resuming")):
        if draft.end is None and (draft.kind != "starts" or draft.start):
            draft.end = phrase.end or phrase.start
    elif starts and draft.kind != "ends" and draft.start is None:
        draft.start, draft.end = phrase.start, phrase.end if phrase.role == "between" else draft.end
        draft.flags.add("open" if draft.tense != "past" else "begun")
    elif (
        near
        and phrase.role == "since"
        and draft.start is None
        and phrase.span[0] == clause.span[0]
        and not clause.has_verb
    ):
        draft.start = phrase.start
    elif (brief and near and not (draft.start or draft.end)) or (
        draft.kind != "holds" and draft.tense == "future" and not (draft.start or draft.end) and near
    ):
        _apply(draft, phrase, now)


def _outlasts(draft: Draft, phrase: TimePhrase, now: datetime) -> bool:
    window = phrase.start or phrase.end
    current = draft.kind == "holds" and draft.tense == "present" and "perfect" not in draft.flags
    return current and window is not None and window.start <= now and phrase.role != "until"


def _share(scene: Scene) -> None:
    """One time often dates several changes: "I left Adobe and joined Stripe in May"."""
    dated = [draft for draft in scene.drafts if draft.start or draft.end]
    for draft in scene.drafts:
        if draft.start or draft.end or draft.length or "sequel" in draft.flags:
            continue
        for other in dated:
            listed = (draft.parent is other or other.parent is draft) and "sequel" not in other.flags
            neighbours = other.clause in (draft.clause, draft.clause.before, draft.clause.after)
            together = other.clause.sentence == draft.clause.sentence or other.relation == draft.relation
            changes = draft.kind in ("starts", "ends") and other.kind in ("starts", "ends")
            if listed and draft.kind == other.kind and "granted" not in draft.flags:
                draft.start, draft.end = other.start, other.end
                draft.flags |= other.flags & {"during", "open"}
            elif (changes and ((neighbours and together) or draft.tense == other.tense == "future")) or (
                "same_time" in draft.clause.asides and (other.start or other.kind == "ends")
            ):
                _coincide(draft, other)
            else:
                continue
            break


def _coincide(draft: Draft, other: Draft) -> None:
    window = other.end if other.kind == "ends" else other.start
    if draft.kind == other.kind == "holds" and draft.tense == "past":
        draft.start, draft.end = other.start, other.end
    elif draft.kind != "ends":
        draft.start = (
            _edge(window, last=True)
            if other.kind == "ends" and window and draft.tense == "future"
            else window
        )
    elif window:
        draft.end = window if other.kind == "ends" else _edge(window, last=False)


def _edge(window: Window, last: bool) -> Window:
    moment = window.end if last else window.start
    return Window(moment, moment, window.precision)


def _chain(draft: Draft, earlier: list[Draft]) -> None:
    """Place a period against the one told before it: "then Madrid for three years"."""
    last = earlier[-1] if earlier else None
    if last and "earlier" in draft.clause.asides:
        if draft.end is None and last.start and "during" not in draft.flags:
            draft.end = _edge(last.start, last=False)
    elif last and draft.start is None and draft.kind != "ends" and last.end:
        follows = (
            "sequel" in draft.flags or draft.clause.link == "then" or draft.clause.asides & {"later", "now"}
        )
        if follows or draft.end or draft.length or draft.kind == "starts":
            draft.start = _edge(last.end, last=True)
    if (
        draft.length
        and draft.start
        and not draft.end
        and (draft.tense != "present" or draft.kind == "starts")
    ):
        draft.end = _shifted(draft.start, draft.length)
    elif draft.length and draft.end and not draft.start and draft.kind == "holds":
        draft.start = _shifted(draft.end, -draft.length)


def _shifted(window: Window, length: relativedelta) -> Window | None:
    middle = window.start + (window.end - window.start) / 2
    try:
        return Window(middle + length, middle + length, window.precision)
    except (ValueError, OverflowError):
        return None


def _close(draft: Draft, later: list[Draft]) -> None:
    """A past period with no end of its own lasted until the next one began."""
    ending = next((other.end for other in later[:1] if other.kind == "ends"), None)
    if ending and draft.kind == "holds" and draft.length and not (draft.start or draft.end):
        draft.start, draft.end = _shifted(ending, -draft.length), ending
    following = next((other for other in later if other.start and "earlier" not in other.clause.asides), None)
    if draft.kind != "holds" or draft.tense != "past" or draft.end or not following or not following.start:
        return
    if draft.start is None or draft.start.start < following.start.start:
        draft.end = _edge(following.start, last=False)
        if draft.length and not draft.start:
            draft.start = _shifted(draft.end, -draft.length)


def _settle(scene: Scene, draft: Draft) -> list[Draft]:
    now = scene.message.time
    window = draft.end if draft.kind == "ends" else draft.start
    if "passing" in draft.flags or _is_visit(draft, now):
        return []
    if draft.kind == "never":
        return [draft]
    if draft.start and draft.end and draft.end.end < draft.start.start:
        draft.end = None
    if _is_whereabouts(scene, draft):
        return []
    if draft.tense == "future" and window is None:
        return [draft] if _is_under_way(draft) else []
    if draft.kind == "ends" and window and window.start > now and _is_unheard_of(scene, draft):
        return [replace(draft, kind="holds", end=None, tense="present", flags=set()), draft]  # not gone yet
    if draft.kind == "ends" and draft.end and draft.length and draft.object:  # "left after six years"
        return [replace(draft, kind="holds", start=_shifted(draft.end, -draft.length), flags=set()), draft]
    if "returns" in draft.flags and draft.start and draft.kind == "holds":
        draft.kind = "starts"
    if draft.kind == "starts" and draft.end:
        draft.kind = "holds"
    if draft.kind == "holds" and draft.end is None and draft.tense == "past":
        return _bygone(scene, draft)
    if draft.kind == "holds" and draft.end and draft.start is None and draft.end.end > now:
        return [replace(draft, end=None), replace(draft, kind="ends")]
    if draft.kind == "starts" and window is None and CUES["long_ago"].within(scene.sentence(draft.clause)):
        return []
    return [draft]


def _is_unheard_of(scene: Scene, draft: Draft) -> bool:
    return isinstance(draft.object, Name) and not scene.relates(draft.subject, draft.relation, draft.object)


def _is_under_way(draft: Draft) -> bool:
    """Whether a change that is told in the present, with no date, counts from now."""
    if draft.clause.asides & {"soon"} or draft.clause.cued("tentative"):
        return False
    if draft.relation == "partner_of" and draft.kind == "ends":
        return True
    if draft.relation == "has_role" and any(word.low == "joining" for word in draft.clause.words):
        return True
    immediate = draft.relation in ("uses", "follows_diet", "learning", "works_on", "reports_to", "has_role")
    return immediate and (
        "decided" in draft.flags
        or bool(draft.clause.asides & {"now", "just", "again"})
        or draft.relation in ("learning", "follows_diet")
    )


def _is_visit(draft: Draft, now: datetime) -> bool:
    if draft.relation not in ("lives_in", "works_at") or draft.kind == "ends":
        return False
    if draft.length and "perfect" not in draft.flags and now + draft.length < now + A_STAY:
        return True
    if draft.length and "weak" in draft.flags and now + draft.length < now + A_STAY / 4:
        return True
    brief = draft.end and draft.end.end - (draft.start.start if draft.start else now) < A_STAY
    return bool(
        brief
        and draft.end
        and (draft.start or draft.end.end > now)
        and draft.relation == "lives_in"
        and "weak" in draft.flags
    )


def _is_whereabouts(scene: Scene, draft: Draft) -> bool:
    """ "I'm in Crete" does not unseat a known home, unless something says that it is for good."""
    if not draft.flags & {"weak", "leaves"} or draft.relation != "lives_in":
        return False
    if draft.kind == "ends":  # "left Bristol at six"
        long_over = draft.end is not None and draft.end.precision in ("month", "season", "year")
        return not (
            long_over
            or scene.cued("for_good")
            or scene.says(PROFILES["lives_in"].beginnings)
            or any(d.relation == "lives_in" and d is not draft for d in scene.drafts)
        )
    if draft.tense == "past":
        return False
    if draft.start and draft.start.start > scene.message.time and not draft.end:  # "I'm in Boston next month"
        onward = any(word.low in ("from", "starting", "of", "come") for word in draft.clause.said)
        if not (onward or scene.cued("for_good") or scene.says(PROFILES["lives_in"].topic)):
            return True
    homes = [fact for fact in scene.known(draft.subject, "lives_in") if fact.holds]
    lasting = scene.says(PROFILES["lives_in"].topic) or scene.cued("for_good") or "perfect" in draft.flags
    return bool(homes) and not lasting and not any(scene.same(fact.object, draft.object) for fact in homes)


def _bygone(scene: Scene, draft: Draft) -> list[Draft]:
    """A state told in the past tense, with no end."""
    if draft.start and draft.flags & {"open", "sequel"}:
        return [draft]
    if draft.start:
        draft.end = draft.start
        lasting = (
            draft.start.precision in ("year", "decade", "season", "month")
            and draft.start.end <= scene.message.time
        )
        return [draft] if lasting and ("weak" not in draft.flags or draft.start.precision == "year") else []
    draft.flags.add("over")
    if "used_to" in draft.flags:
        held = any(
            f.holds and scene.same(f.object, draft.object) for f in scene.known(draft.subject, draft.relation)
        )
        stays = any(
            d is not draft and _same_slot(scene, d, draft) and scene.same(d.object, draft.object)
            for d in scene.drafts
        )
        goes = held and not stays and any(word.low == "used" for word in draft.clause.words)
        return [replace(draft, kind="ends") if goes else draft]
    holds = any(scene.same(fact.object, draft.object) for fact in scene.known(draft.subject, draft.relation))
    lasting = draft.relation in (
        "lives_in",
        "works_at",
        "has_role",
        "studies_at",
        "partner_of",
        "reports_to",
        "follows_diet",
    )
    return [draft] if lasting and not holds and ("weak" not in draft.flags or draft.length) else []
