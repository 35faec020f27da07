"""Read an answer out of the evidence with the local reader, and give it only if it is likely to be right."""

from dataclasses import replace
from typing import NamedTuple
from warnings import warn

import numpy as np

from graphmem.dates import find_times
from graphmem.errors import ModelError
from graphmem.model.records import FactRow, MessageRow
from graphmem.model.zones import speakers_time
from graphmem.providers.reader.reading import Reading, read
from graphmem.queries.ask.evidence import Source, gather
from graphmem.queries.ask.guards import is_guess
from graphmem.queries.ask.passages import told
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Question
from graphmem.queries.ask.values import Answer
from graphmem.queries.context.key_facts import last_user
from graphmem.queries.facts import Clocks
from graphmem.queries.graph.edges import with_evidence
from graphmem.queries.search.excerpts import sentences_around
from graphmem.queries.search.outdated import outdated_claims
from graphmem.queries.search.ranking import Ranked
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.search.terms import terms
from graphmem.queries.statements.odds import Signals, chances, logit
from graphmem.queries.statements.relevance import CHANGED, Needs
from graphmem.replay import Entry
from graphmem.stores import Reader

LIKELY = 0.5
RIVAL = 0.05
"""An answer gives way to one in the statement that changed it, if that has this share of its confidence."""
NO_STATEMENT = 0.3
"""How much an answer is taken to be needed, if it is in none."""
_AROUND_WORDS = " \n,;:.!?，；：。！？"


class Proposal(NamedTuple):
    record: MessageRow | FactRow
    words: str
    sentence: str
    signals: Signals


def answer_by_reading(
    question: Question, searcher: Searcher, say: Phrasing, speaker: str | None
) -> Answer | None:
    try:
        found = propose(question, searcher, say, speaker)
    except ModelError as error:
        warn(f"answers cannot be read out of messages: {error}", RuntimeWarning, stacklevel=2)
        return None
    if found is None or chances(f"{question.language.code} answer", found.signals) < LIKELY:
        return None
    record = found.record
    if isinstance(record, FactRow):
        (fact,) = searcher.read(lambda reader: with_evidence(reader, [Entry(record, [])], Clocks())).values()
        value = fact.subject if found.words in fact.subject else fact.object
        return Answer(text=say.line(fact), values=(value,), evidence=fact.evidence, facts=(fact,))
    return searcher.read(lambda reader: _quoted(reader, searcher, question, say, found, record))


def propose(question: Question, searcher: Searcher, say: Phrasing, speaker: str | None) -> Proposal | None:
    """The reader's best, with the signs of whether it is right. None if that is plainly a guess."""
    at = min(question.period[1], say.now) if question.period else say.now
    sources, needs = gather(searcher, question, at)
    asker = speaker or searcher.read(last_user)
    readings = read(asker, question.text, say.now, [one.excerpt for one in sources]) if sources else []
    if not readings:
        return None
    places = {one: _place(needs, sources[one.place.excerpt], one) for one in readings}
    best = readings[0]
    confidence = sum(one.confidence for one in readings if one.words in best.words or best.words in one.words)
    changes = np.zeros(0)
    while needs and (place := places[best]) is not None and (question.period or not question.is_of_the_past):
        changes = needs.links[:, place] * [quote.message.time <= at for quote in needs.pool.quotes]
        newer = [one for one in readings if (own := places[one]) is not None and changes[own] >= CHANGED]
        if not newer or newer[0].confidence < RIVAL * best.confidence:
            break
        best, confidence = newer[0], confidence + newer[0].confidence

    source, words = sources[best.place.excerpt], best.words.strip(_AROUND_WORDS)
    text, texts = source.excerpt.text, [f"{one.excerpt.speaker} {one.excerpt.text}" for one in sources]
    sentence = sentences_around(text, best.place.start, best.place.end)
    if not words or is_guess(question, words, sentence, text, [asker, *texts]):
        return None
    wanted = terms(question.undated)
    signals: Signals = {
        "reader": logit(min(confidence, 0.98)),
        "needed": needs.needed[place] if needs and (place := places[best]) is not None else NO_STATEMENT,
        "changed": changes.max(initial=0),
        "words_anywhere": len(wanted & terms(" ".join(texts))) / max(len(wanted), 1),
        "repeats_the_question": bool(terms(words)) and terms(words) <= wanted,
        "why": question.kind == "why",
        "given": isinstance(source.record, FactRow),
    }
    return Proposal(source.record, words, sentence, signals)


def _place(needs: Needs | None, source: Source, reading: Reading) -> int | None:
    """In the pool, of the statement that has an answer."""
    start, end = source.start + reading.place.start, source.start + reading.place.end
    for place, quote in enumerate(needs.pool.quotes if needs else ()):
        if quote.message.id == source.record.id and start < quote.end and quote.start < end:
            return place
    return None


def _quoted(
    reader: Reader,
    searcher: Searcher,
    question: Question,
    say: Phrasing,
    found: Proposal,
    message: MessageRow,
) -> Answer | None:
    """None if the facts show that those very words were wrong, or no longer held at the time asked about."""
    moment = question.period[0] if question.period else message.time if question.is_of_the_past else say.now
    for claim, _ in outdated_claims(reader, searcher.ontology, [message.id], moment, searcher.zone):
        if terms(claim.words or claim.value or claim.quote) & terms(found.words):
            return None
    quote = found.sentence
    (hit,) = searcher.message_hits(reader, [Ranked(message.id, 1, True)], say.now)
    answer = Answer(
        text="\n".join([say("by_reading", words=found.words), say.quote(hit, quote)]),
        values=(found.words,),
        evidence=(told(message, quote),),
        messages=(hit,),
    )
    if question.kind != "when" or question.asks_a_habit:
        return answer
    said = speakers_time(message.time, searcher.zone)
    for phrase in find_times(found.words, now=said, tense=question.tense):
        if phrase.role != "duration" and (window := phrase.start or phrase.end):
            text = [say("by_words", period=say.window(window), words=found.words), say.quote(hit, quote)]
            values = (say.window(window),)
            return replace(answer, text="\n".join(text), values=values, start=window.start, end=window.end)
    return answer
