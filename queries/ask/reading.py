"""Read an answer out of the evidence with the local reader, and give it only if it is likely to be right."""

from dataclasses import replace
from typing import NamedTuple
from warnings import warn

from graphmem.dates import find_times
from graphmem.errors import ModelError
from graphmem.model.records import FactRow, MessageRow
from graphmem.model.zones import speakers_time
from graphmem.providers.reader.reading import read
from graphmem.queries.ask.evidence import Gathered, Source, gather
from graphmem.queries.ask.passages import told
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Question
from graphmem.queries.ask.values import Answer
from graphmem.queries.context.key_facts import last_user
from graphmem.queries.facts import Clocks
from graphmem.queries.graph.edges import with_evidence
from graphmem.queries.search.excerpts import sentence_spans
from graphmem.queries.search.outdated import outdated_claims
from graphmem.queries.search.ranking import Ranked
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.search.terms import terms
from graphmem.queries.statements.odds import Signals, chances, logit
from graphmem.replay import Entry
from graphmem.stores import Reader

LIKELY = 0.5
_AROUND_WORDS = " \n,;:.!?，；：。！？"


class Proposal(NamedTuple):
    source: Source
    start: int
    end: int
    """Of the answer in the source's message."""
    words: str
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
    record = found.source.record
    if isinstance(record, FactRow):
        (fact,) = searcher.read(lambda reader: with_evidence(reader, [Entry(record, [])], Clocks())).values()
        value = fact.subject if found.words in fact.subject else fact.object
        return Answer(text=say.line(fact), values=(value,), evidence=fact.evidence, facts=(fact,))
    return searcher.read(lambda reader: _quoted(reader, searcher, question, say, found, record))


def propose(question: Question, searcher: Searcher, say: Phrasing, speaker: str | None) -> Proposal | None:
    """The reader's best, with the signs of whether it is right."""
    at = min(question.period[1], say.now) if question.period else say.now
    gathered = gather(searcher, question.text, at, question.present)
    if not gathered.sources:
        return None
    asker = speaker or searcher.read(last_user)
    reading = read(asker, question.text, say.now, [source.excerpt for source in gathered.sources])
    if reading is None:
        return None
    number, start, end = reading.place
    source = gathered.sources[number]
    words = source.excerpt.text[start:end].strip(_AROUND_WORDS)
    start, end = source.start + start, source.start + end
    wanted = terms(question.undated)
    anywhere = terms(" ".join(f"{one.excerpt.speaker} {one.excerpt.text}" for one in gathered.sources))
    names = {term for named in question.names if not named.pronoun for term in terms(named.words)}
    signals: Signals = {
        "reader": logit(reading.confidence),
        "needed": _needed(gathered, source, start, end),
        "words_here": len(wanted & terms(source.excerpt.text)) / max(len(wanted), 1),
        "words_anywhere": len(wanted & anywhere) / max(len(wanted), 1),
        "name_missing": bool(names - anywhere),
        "repeats_the_question": bool(terms(words)) and terms(words) <= wanted,
        "given": isinstance(source.record, FactRow),
    }
    return Proposal(source, start, end, words, signals) if words else None


def _needed(gathered: Gathered, source: Source, start: int, end: int) -> float:
    """Of the statement that has the answer. Middling if there is none to ask."""
    needs = gathered.needs
    own = [
        float(needs.needed[place])
        for place, quote in enumerate(needs.pool.quotes if needs else ())
        if needs and quote.message.id == source.record.id and start < quote.end and quote.start < end
    ]
    return max(own, default=0.3)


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
    spans = [span for span in sentence_spans(message.text) if span[0] < found.end and found.start < span[1]]
    quote = message.text[spans[0][0] : spans[-1][1]].strip() if spans else found.source.excerpt.text
    (hit,) = searcher.message_hits(reader, [Ranked(message.id, 1, True)], say.now)
    answer = Answer(
        text="\n".join([say("by_reading", words=found.words), say.quote(hit, quote)]),
        values=(found.words,),
        evidence=(told(message, quote),),
        messages=(hit,),
    )
    if question.kind != "when" or question.tense is None:
        return answer
    said = speakers_time(message.time, searcher.zone)
    for phrase in find_times(found.words, now=said, tense=question.tense):
        if phrase.role != "duration" and (window := phrase.start or phrase.end):
            text = [say("by_words", period=say.window(window), words=found.words), say.quote(hit, quote)]
            values = (say.window(window), found.words)
            return replace(answer, text="\n".join(text), values=values, start=window.start, end=window.end)
    return answer
