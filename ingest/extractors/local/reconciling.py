"""Make a message's claims agree with each other. Each was judged alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphmem.ingest.extractors.base import Name, Statement
from graphmem.ingest.extractors.local import heads
from graphmem.ingest.extractors.local.findings import Finding
from graphmem.ingest.extractors.local.tagger import Span, overlap
from graphmem.model.names import fold
from graphmem.model.records import SURE, is_sure

_BESIDE = 0.8  # a second reading of the same words must be this sure, as in "Ana and Bo work at Acme"


def distinct(findings: Sequence[Finding]) -> list[Finding]:
    """In the order of the text, without those that repeat a surer one or lose to it."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: -finding.verdict.confidence):
        if not any(_repeats(finding, surer) or _loses_to(finding, surer) for surer in kept):
            kept.append(finding)
    return sorted(kept, key=lambda finding: finding.place)


def _said(finding: Finding) -> tuple[str | None, ...]:
    one = finding.candidate
    parts = one.subject, one.object, one.key, one.relation, finding.verdict.kind
    return tuple(fold(part.text) if isinstance(part, Span) else part for part in parts)


def _repeats(finding: Finding, surer: Finding) -> bool:
    """Two stays in one place are not a repetition: each has its own dates."""
    if _said(finding) != _said(surer) or finding.verdict.kind == "past":
        return False
    return finding.start_token in (None, surer.start_token)


def _loses_to(finding: Finding, surer: Finding) -> bool:
    one, other, confidence = finding.candidate, surer.candidate, finding.verdict.confidence
    if finding.place != surer.place:  # an object from earlier turns gives way to one that is named here
        alike = (one.relation, finding.verdict.kind) == (other.relation, surer.verdict.kind)
        return alike and not finding.names_object and surer.names_object and confidence < _BESIDE
    if one.relation != other.relation:
        least = _BESIDE if finding.names_object and one.relation in heads.RELATIONS else SURE
        return confidence < least and "called" not in (one.relation, other.relation)
    if one.subject == other.subject:
        return one.object == other.object or confidence < _BESIDE
    return _are_rivals(one.subject, other.subject, finding) or confidence < _BESIDE


def _are_rivals(one: Span | str, other: Span | str, finding: Finding) -> bool:
    """Two subjects share a claim only if they are named together, as in "Ana and Bo" or "Ana and I"."""
    window = finding.tagger.window
    passages = {window.owners[part.tokens[0] if isinstance(part, Span) else -1] for part in (one, other)}
    if isinstance(one, Span) and isinstance(other, Span) and overlap(one.tokens, other.tokens):
        return True
    return len(passages) > 1 or (isinstance(one, str) and isinstance(other, str))


def paired(statements: list[Statement]) -> list[Statement]:
    """Join "from X to Y", and "Y, not X", into one statement that names what it replaces."""
    for old, new in _pairs(statements):
        span = min(old.span[0], new.span[0]), max(old.span[1], new.span[1])
        both = replace(
            new,
            span=span,
            start=new.start or old.end,
            replaces=old.object,
            switches=False,
            corrects=old.kind == "never",
            reason=new.reason or old.reason,
        )
        statements = [both if one is new else one for one in statements if one is not old]
    return statements


def _pairs(statements: Sequence[Statement]) -> Iterator[tuple[Statement, Statement]]:
    groups: dict[tuple[Name, str], list[Statement]] = {}
    for one in statements:
        if is_sure(one.confidence) and not one.cancels:
            groups.setdefault((one.subject, one.relation), []).append(one)
    for group in (group for group in groups.values() if len(group) == 2):
        old, new = sorted(group, key=lambda one: one.kind in ("holds", "starts"))
        if _replaces(new, old):
            yield old, new


def _replaces(new: Statement, old: Statement) -> bool:
    if old.object in (None, new.object) or new.kind not in ("holds", "starts") or new.past:
        return False
    one_date = not old.end or new.start == old.end or (not new.start and old.span == new.span)
    return old.kind == "never" or (old.kind == "ends" and new.kind == "starts" and one_date)
