"""Answer a question from facts if they settle it, else from messages, else not at all."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from graphmem.model import times
from graphmem.model.names import checked_name, is_entity
from graphmem.model.records import MessageRow
from graphmem.model.times import EARLIEST, LATEST, Time, Window
from graphmem.model.zones import speakers_time
from graphmem.queries.ask.dispatch import from_the_graph
from graphmem.queries.ask.event_dates import dated_by_messages
from graphmem.queries.ask.later_words import later_words, with_caveat
from graphmem.queries.ask.matching import Case
from graphmem.queries.ask.naming import People
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Question, parse
from graphmem.queries.ask.reading import answer_by_reading
from graphmem.queries.ask.values import Answer, Method, Understanding
from graphmem.queries.graph.changes import WITHDRAWN
from graphmem.queries.search.searcher import DORMANT, Searcher
from graphmem.queries.statements.index import Quote
from graphmem.stores import Reader
from graphmem.stores.base import Range
from graphmem.stores.lookup import find_entity

if TYPE_CHECKING:
    from graphmem.providers.llm import LLM, Meter

MAX_QUESTION = 1000
CLOSEST = 3
_READ_KINDS = ("what", "about", "when", "why", "origin", "how_long", "open")


def ask(
    searchers: Sequence[Searcher],
    text: str,
    now: Time | None,
    speaker: str | None,
    llm: "tuple[LLM, Meter] | None",
) -> Answer:
    """The answer of the first scope that knows one. The speaker need be known in only one of them."""
    unknown, knows = [], [len(searchers) > 1 and _knows(one, speaker) for one in searchers]
    for searcher, is_known in zip(searchers, knows, strict=True):
        is_stranger = any(knows) and not is_known
        if (answer := _ask(searcher, text, now, speaker, llm, is_stranger=is_stranger)).known:
            return answer
        unknown.append(answer)
    return max(unknown, key=lambda answer: bool(answer.messages))


def _knows(searcher: Searcher, speaker: str | None) -> bool:
    return searcher.read(lambda reader: speaker is None or find_entity(reader, speaker) is not None)


def _ask(
    searcher: Searcher,
    text: str,
    now: Time | None,
    speaker: str | None,
    llm: "tuple[LLM, Meter] | None",
    *,
    is_stranger: bool,
) -> Answer:
    question, say, answer = understand(searcher, text, now, None if is_stranger else speaker)
    if is_stranger and any(named.pronoun == "i" for named in question.names):  # it was taken for another
        return Answer(text=say("unknown"), known=False)
    method: Method = "facts"
    if answer and _names_for_a_number(question, answer):
        answer = None
    if _may_try_messages(answer) or _is_a_tally(question, answer):
        read = _from_messages(question, searcher, say, speaker, answer, local_reader=llm is None)
        answer, method = (read, "facts" if read.facts else "messages") if read else (answer, method)
    if method == "facts" and answer and (later := later_words(question, searcher, answer, say.now)):
        can_read = llm is None and question.kind == "what"
        read = answer_by_reading(question, searcher, say, speaker) if can_read else None
        answer, method = _in_the_light_of(later, answer, read, searcher, say)
    if llm and not (answer and answer.known):
        from graphmem.queries.ask.generation import generated

        written = generated(question, searcher, say, *llm)
        answer, method = (
            written if written.known or not answer else replace(answer, usage=written.usage),
            "llm",
        )
    if answer is None or not answer.known:
        answer, method = _with_closest(answer, question, searcher, say), "none"
    if answer.truncated:
        answer = replace(answer, text=f"{answer.text}\n{say('more')}")
    evidence = tuple(replace(one, scope=searcher.scope) for one in answer.evidence)
    return replace(answer, evidence=evidence, understood=_understanding(question, say, method))


def understand(
    searcher: Searcher, text: str, time: Time | None, speaker: str | None
) -> tuple[Question, Phrasing, Answer | None]:
    """Parse a question, and answer it from the facts if they can."""
    text = " ".join(checked_name(text, "question", MAX_QUESTION).split())
    given = times.present(time, searcher.zone)
    now = given or speakers_time(times.now(), searcher.zone)

    def work(reader: Reader) -> tuple[Question, Phrasing, Answer | None]:
        people = People(reader, searcher.scope, speaker, now)
        present = given or speakers_time(_present(reader, now), searcher.zone)
        question = parse(reader, people, text, now, present)
        say = Phrasing(question.language, searcher.ontology, now, searcher.zone)
        return question, say, from_the_graph(Case(question, reader, searcher.ontology, people, now, say))

    return searcher.read(work)


def _from_messages(
    question: Question,
    searcher: Searcher,
    say: Phrasing,
    speaker: str | None,
    partial: Answer | None,
    *,
    local_reader: bool,
) -> Answer | None:
    """An event is dated from its message's time. A time that recurs, or may have been moved, is read."""
    is_over = question.kind == "when" and question.tense == "past" and not question.asks_a_habit
    can_read = local_reader and question.kind in _READ_KINDS and not is_over
    read = answer_by_reading(question, searcher, say, speaker) if can_read else None
    if question.kind != "when" or (read and not read.start):
        return read
    dated = dated_by_messages(question, searcher, say, partial.facts if partial else ())
    return read if read and not (dated and _overlap(read, dated)) else dated


def _in_the_light_of(
    later: list[Quote], answer: Answer, read: Answer | None, searcher: Searcher, say: Phrasing
) -> tuple[Answer, Method]:
    """What was said since answers in the facts' place if it was `read`, and else is shown beside them."""
    if read and {hit.id for hit in read.messages} & {quote.message.id for quote in later}:
        return read, "messages"
    return with_caveat(answer, later[-1], searcher, say), "facts"


def _overlap(one: Answer, other: Answer) -> bool:
    if not (one.start and one.end and other.start and other.end):
        return False
    return one.start < other.end and other.start < one.end


def _present(reader: Reader, now: datetime) -> datetime:
    """What dates in a question count from: now, or the last message of a scope that has long been silent."""
    latest = reader.page(MessageRow, Range("time", limit=1, descending=True))
    return latest[0].time if latest and latest[0].time < now - DORMANT else now


def _may_try_messages(answer: Answer | None) -> bool:
    """Whether messages may answer instead. They cannot settle an ambiguous name, or revive a retraction."""
    return answer is None or (not answer.known and any(fact.status not in WITHDRAWN for fact in answer.facts))


def _is_of_entities(answer: Answer | None) -> bool:
    return bool(answer and answer.known and all(is_entity(fact.object_id or "") for fact in answer.facts))


def _is_a_tally(question: Question, answer: Answer | None) -> bool:
    """Facts may be missing, so a number that someone stated is better than a count of them."""
    return _is_of_entities(answer) and "count" in question.synonyms.values()


def _names_for_a_number(question: Question, answer: Answer) -> bool:
    """A fact that says which car has the words of "How much was the car?", and is no answer."""
    is_named = question.kind == "what" and bool(answer.facts) and _is_of_entities(answer)
    return is_named and question.misses_a_number(" ".join(answer.values))


def _with_closest(answer: Answer | None, question: Question, searcher: Searcher, say: Phrasing) -> Answer:
    answer = answer or Answer(text=say("unknown"), known=False)
    found = searcher.search(question.text, limit=4 * CLOSEST, kind="message", now=question.present)
    hits = [hit for n, hit in enumerate(found) if hit.text not in (one.text for one in found[:n])][:CLOSEST]
    lines = [say("closest"), *(f"  {say.quote(hit)}" for hit in hits)] if hits else []
    return replace(answer, text="\n".join([answer.text, *lines]), messages=tuple(hits))


def _understanding(question: Question, say: Phrasing, method: Method) -> Understanding:
    start, end = question.period or (EARLIEST, LATEST)
    names = [*question.names, *([question.anchor.named] if question.anchor else [])]
    shown = [(n, question.language.names.get(n.name, n.name)) for n in question.names]
    parts = [f"{n.words} = {name}" if n.pronoun and n.ids else name for n, name in shown]
    parts += [" / ".join(cue.wording.relations) for cue in question.cues]
    if question.anchor:
        parts.append(say(question.anchor.side, name=question.anchor.named.name))
    if start > EARLIEST and end < LATEST:
        parts.append(say.window(Window(start, end, "day")))
    elif question.period:
        parts.append(
            say(
                "since" if start > EARLIEST else "until",
                start=say.time(start, "day"),
                end=say.last(end, "day"),
            )
        )
    if question.known_at:
        parts.append(say("known_at", time=say.time(question.known_at)))
    listed = say.listed(parts) or say("no_parts")
    return Understanding(
        text=say(
            "understood", kind=say(f"kind_{question.kind}"), parts=listed, method=say(f"method_{method}")
        ),
        kind=question.kind,
        language=question.language.code,
        entities=tuple(dict.fromkeys(named.name for named in names if named.ids)),
        relations=question.relations,
        start=start if start > EARLIEST else None,
        end=end if end < LATEST else None,
        known_at=question.known_at,
        method=method,
    )
