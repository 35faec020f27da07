"""Periods that are told one after another, and so date each other."""

from collections import defaultdict
from itertools import pairwise

from dateutil.relativedelta import relativedelta

from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same
from graphmem.model.times import EARLIEST, Window

_ROUNDING = relativedelta(months=9)
"""A length that runs out this close to now, like 2019年来的，住了五年, may well reach to now."""


def join_periods(scene: Scene) -> None:
    for index, draft in reversed(list(enumerate(scene.drafts))):
        if draft.kind == "ends":
            _close(scene, draft, scene.drafts[:index])
    _date_first_title(scene)
    stories: dict[tuple[str, str], list[Draft]] = defaultdict(list)
    for draft in scene.drafts:
        if draft.kind in ("holds", "starts") and not draft.alongside:
            stories[draft.subject.text, draft.relation].append(draft)
            _use_length(scene, draft)
    for (_, relation), story in stories.items():
        one = scene.ontology.relation(relation).one
        for first, second in pairwise(story):
            if same(first.object, second.object) or (first.clause is second.clause and not one):
                continue
            if second.clause.find("earlier") and not second.clause.find("present"):
                _link(scene, second, first)
            elif one or second.clause.find("later"):
                _link(scene, first, second)


def _date_first_title(scene: Scene) -> None:
    """来格力八年了，头几年是装配工: the title is as old as the job."""
    job = next((draft for draft in scene.drafts if draft.relation == "works_at" and draft.start), None)
    titles = [draft for draft in scene.drafts if draft.relation == "has_role" and draft.kind != "ends"]
    is_over = titles and (titles[0].end or any(title.start for title in titles[1:]))
    if job and is_over and titles[0].clause.find("outset") and not titles[0].start:
        titles[0].start, titles[0].past = job.start, False


def _close(scene: Scene, ending: Draft, earlier: list[Draft]) -> None:
    """A start and an end of the same value in one message are one period."""
    begun = [
        draft
        for draft in earlier
        if draft.relation == ending.relation and same(draft.subject, ending.subject)
        if draft.kind in ("holds", "starts") and not scene.is_future(draft.start)
    ]
    if not begun:
        return
    draft = begun[-1]
    if draft.start and ending.end and ending.end.end <= draft.start.start:
        return
    is_history = draft.start or draft.past or draft.length
    unnamed = (ending.implied or ending.object is None) and (
        draft.kind == "holds" or (ending.object is None and ending.end)
    )
    if not same(draft.object, ending.object) and not (is_history and unnamed):
        return
    if ending.end and not scene.is_future(ending.end):
        _set_end(draft, ending.end)
        draft.quoted_to = ending.clause.span[1]
        scene.drafts.remove(ending)
    else:
        ending.object = draft.object
        draft.kind = "starts" if draft.start else draft.kind


def _use_length(scene: Scene, draft: Draft) -> None:
    if draft.length and draft.end and not draft.start:
        _set_end(draft, draft.end)
    elif draft.length and draft.start and not draft.counted and not draft.end:
        end = _shift(draft.start, draft.length)
        if end and end.end < scene.message.time - _ROUNDING:
            _set_end(draft, end)


def _set_end(draft: Draft, end: Window) -> None:
    if draft.length and (draft.counted or not draft.start):
        draft.start, draft.counted = _shift(end, -draft.length), False
    draft.kind, draft.end, draft.past = "holds", end, False


def _shift(window: Window, length: relativedelta) -> Window | None:
    try:
        moved = Window(window.start + length, window.end + length, window.precision)
    except (ValueError, OverflowError):
        return None
    return moved if moved.start > EARLIEST else None


def _link(scene: Scene, first: Draft, second: Draft) -> None:
    """The second period begins where the first one ends."""
    if first.end:
        follows = second.clause.find("later") or second.end or second.length
        if follows and (second.counted or not second.start) and not second.past:
            second.start, second.counted = first.end, False
            if not second.clause.find("present"):
                _use_length(scene, second)
    elif second.start and not scene.is_future(second.start):
        if first.length and (first.counted or not first.start):
            _set_end(first, second.start)
        elif first.start and first.start.start < second.start.start and first.kind == "holds":
            first.kind = "starts"
            second.replaces = None if scene.ontology.relation(first.relation).one else first.object
    elif not second.start and first.kind == "holds" and second.clause.find("later"):
        if first.start and not first.counted:
            first.kind = "starts"
        else:
            first.start, first.past = None, True
