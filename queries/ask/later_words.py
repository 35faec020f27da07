"""Find what was said since an answer's facts that may have changed them, in words that made no claim."""

from dataclasses import replace
from datetime import datetime

from graphmem.model.records import Claim
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Question
from graphmem.queries.ask.values import Answer
from graphmem.queries.context.key_facts import source_of
from graphmem.queries.search.ranking import Ranked
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.statements.index import Quote
from graphmem.queries.statements.recall import recall

MOST_FACTS = 3
"""Of a longer list, no one statement is likely to change the answer."""


def later_words(question: Question, searcher: Searcher, answer: Answer, now: datetime) -> list[Quote]:
    """Oldest first. None for a question about the past, or for facts last given through the API."""
    is_of_now = not (question.period or question.known_at or question.anchor or question.is_of_the_past)
    is_plain = answer.known and question.kind in ("what", "whether") and len(answer.facts) <= MOST_FACTS
    if not (is_of_now and is_plain):
        return []
    holding = [fact for fact in answer.facts if fact.status == "open" and fact.evidence]
    latest = [max(fact.evidence, key=lambda one: one.said_at) for fact in holding]
    wanted = [{"id": one.claim_id} for one in latest if one.message_id]
    found: dict[tuple[object, ...], Quote] = {}
    for claim in searcher.reader().find(Claim, *wanted) if wanted else ():
        source = source_of(claim)
        if source and (needs := recall(searcher, claim.quote, "task", [], also=[source.message_id])):
            quotes = (needs.pool.quotes[new] for new in needs.changes_to(*source))
            found |= {one.order: one for one in quotes if claim.said_at < one.message.time <= now}
    return [found[order] for order in sorted(found)]


def with_caveat(answer: Answer, later: Quote, searcher: Searcher, say: Phrasing) -> Answer:
    hits = searcher.message_hits(searcher.reader(), [Ranked(later.message.id, 1, True)], say.now)
    lines = [line for hit in hits for line in (say("said_since"), f"  {say.quote(hit, later.text)}")]
    return replace(answer, text="\n".join([answer.text, *lines]), messages=(*answer.messages, *hits))
