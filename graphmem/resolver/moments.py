"""Put claims on the time line: turn each one's windows into the instants that it asserts."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterator
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from graphmem.model.records import Claim
from graphmem.model.times import Precision, Window
from graphmem.resolver.likeness import leaves_room
from graphmem.resolver.model import Edge
from graphmem.resolver.ties import Ties

_JUST_AFTER = timedelta(seconds=1)
_DAY = timedelta(days=1)


class Moment(NamedTuple):
    """Sorts by time, then dated ends first, then by what was said first."""

    time: datetime
    late: bool
    order: int
    kind: Literal["start", "seen", "end", "past"]
    precision: Precision
    edge: Edge
    claim: Claim


def moments(claims: list[Claim], ties: Ties) -> list[Moment]:
    """`claims` are in the order in which they were said."""
    found = [m for order, claim in enumerate(claims) for m in _asserted(claim, order * 2, ties.edge(claim))]
    if any(_leeway(moment) for moment in found):
        found = _place_starts(found, ties)
    return sorted(found)


def _asserted(claim: Claim, order: int, edge: Edge) -> Iterator[Moment]:
    start, end, spoken = claim.start, claim.end, claim.said_at
    if claim.kind == "ends":
        if end is None:
            yield Moment(spoken, True, order, "end", "unknown", edge, claim)
        elif end.start <= spoken < end.end:  # "I quit today" is over by the time it is said
            precision = "instant" if spoken - end.start < _DAY else end.precision
            yield Moment(spoken, True, order, "end", precision, edge, claim)
        else:
            yield Moment(end.end, end.end == spoken, order, "end", end.precision, edge, claim)
        return
    if start:
        yield Moment(start.start, True, order, "start", start.precision, edge, claim)
    if end:
        if not start and spoken < end.end and not claim.past:
            yield Moment(spoken, True, order, "seen", "unknown", edge, claim)
        finish = max(end.end, start.start + _JUST_AFTER) if start else end.end
        yield Moment(finish, False, order + 1, "end", end.precision, edge, claim)
    elif claim.past:
        yield Moment(spoken, True, order + 1, "past", "unknown", edge, claim)
    elif claim.kind == "starts" and not start:
        yield Moment(spoken, True, order, "start", "unknown", edge, claim)
    elif claim.kind == "holds" and (not start or start.start < spoken):
        yield Moment(spoken, True, order + 1, "seen", "unknown", edge, claim)


def _leeway(moment: Moment) -> Window | None:
    """The window in which a start can be moved."""
    window = moment.claim.start
    return window if moment.kind == "start" and window and window.start < window.end else None


def _place_starts(found: list[Moment], ties: Ties) -> list[Moment]:
    """Move each start to the earliest instant in its window that fits what else is known."""
    marks: dict[Hashable, list[Moment]] = defaultdict(list)
    for moment in sorted(found):
        for key in (moment.edge, _sort_of(moment), *ties.seats(moment.edge)):
            marks[key].append(moment)
    placed = [moment for moment in found if not _leeway(moment)]
    starts: dict[Edge, list[Moment]] = defaultdict(list)
    for moment in sorted(m for m in placed if m.kind == "start"):
        starts[moment.edge].append(moment)
    loose = [(window, moment) for moment in found if (window := _leeway(moment))]
    for window, moment in sorted(loose, key=lambda pair: (pair[0].end - pair[0].start, pair[1].order)):
        known = starts[moment.edge]
        index = bisect_left(known, (window.start,))
        if index < len(known) and known[index].time < window.end and _restates(moment, known[index]):
            moment = moment._replace(time=known[index].time, precision=known[index].precision)
        else:
            time = _earliest_fit(moment, window, marks, ties)
            # Late in its window, a whole minute would be shown as the start of the next day or month.
            ambiguous = window.start < time and window.end - time < _DAY and not time.second
            moment = moment._replace(time=time, precision="instant" if ambiguous else moment.precision)
            insort(known, moment)
        placed.append(moment)
    return placed


def _restates(moment: Moment, known: Moment) -> bool:
    """Whether `known` is the same start, told as exactly or more so. An undated one tells less."""
    end = moment.claim.end
    return known.precision != "unknown" and (end is None or known.time < end.end)


def _sort_of(moment: Moment) -> Hashable:
    return "category", moment.claim.subject_id, moment.claim.relation, moment.claim.category


def _earliest_fit(start: Moment, window: Window, marks: dict[Hashable, list[Moment]], ties: Ties) -> datetime:
    claim = start.claim
    keys: list[Hashable] = [start.edge, *([] if claim.alongside else ties.seats(start.edge))]
    if claim.replaces:
        keys.append(ties.edge(claim, claim.replaces))
    if claim.switches:
        keys += [*ties.alternatives(start.edge), *([_sort_of(start)] if claim.category else [])]
    latest = min(window.end, claim.said_at) if window.start <= claim.said_at else window.end
    if claim.end:
        latest = min(latest, claim.end.end - _JUST_AFTER)
    earliest = window.start
    for key in keys:
        near = marks.get(key, [])
        for mark in near[bisect_left(near, (window.start,)) : bisect_left(near, (latest + _JUST_AFTER,))]:
            if mark.claim is not claim and (bound := _bound(start, window, mark)):
                earliest = max(earliest, min(bound, latest))
    return earliest


def _bound(start: Moment, window: Window, mark: Moment) -> datetime | None:
    """The time before which `mark`, which lies in the window, shows that the start cannot have been."""
    said_before = mark.order < start.order
    if mark.edge == start.edge:  # left and came back
        came_back = mark.kind == "end" and said_before and start.claim.kind == "starts"
        return mark.time if came_back and not start.claim.end else None
    if mark.time >= window.end or mark.claim.alongside:
        return None
    if mark.edge[1] == start.edge[1] and leaves_room(start.claim, mark.claim.level):
        return None
    if mark.kind == "seen" and (said_before or mark.time < start.claim.said_at or _ahead(start, window)):
        return mark.time + _JUST_AFTER
    if mark.kind == "start" and said_before and window.start < mark.time <= mark.claim.said_at < window.end:
        return mark.time + _JUST_AFTER
    if mark.kind == "end" and (end := mark.claim.end) and end.end - end.start < window.end - window.start:
        return mark.time
    return None


def _ahead(start: Moment, window: Window) -> bool:
    return start.claim.said_at < window.start
