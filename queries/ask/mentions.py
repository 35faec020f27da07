"""Answer who mentioned what and when, how those mentioned are related, and what their history is."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

from graphmem.model.records import EntityRow, Mention, MessageRow
from graphmem.model.times import EARLIEST, LATEST
from graphmem.model.values import Evidence, Fact
from graphmem.queries.ask.connections import TICK
from graphmem.queries.ask.matching import MAX_LISTED, Case, answered, not_known
from graphmem.queries.ask.naming import Named
from graphmem.queries.ask.passages import day_of, sentence_with, told
from graphmem.queries.ask.question import Cue
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection, holds, in_time_order
from graphmem.queries.graph.changes import changes_in
from graphmem.queries.graph.edges import Edges, far_end
from graphmem.queries.graph.options import Span
from graphmem.replay import Entry
from graphmem.stores.base import Range

MAX_MENTIONS = 20_000
MAX_TIMELINE = 60


def mentioned(case: Case) -> Answer | None:
    question = case.question
    if question.words or "negation" in question.flags:
        return None
    names = [named for named in question.names if not (named.owner and question.cues)]
    speaker = next((n for n in names if n.place < question.asked_at and _can_speak(n)), None)
    if speaker and (speaker.ambiguous or not speaker.ids or (speaker.pronoun == "i" and speaker.ids[1:])):
        return not_known(case.say("ambiguous", names=speaker.name))
    topic = next((named for named in names if named is not speaker), None)
    span = question.period or (EARLIEST, case.now + TICK)
    latest = Range("time", *span, limit=MAX_MENTIONS, descending=True)
    pages = [case.reader.page(Mention, latest, entity_id=one) for one in topic.ids] if topic else None
    rows = [row for page in pages or [case.reader.page(Mention, latest)] for row in page]
    anyone = speaker is None or speaker.pronoun == "we"
    kept = [
        row for row in rows if not row.recorded_to and (anyone or (speaker and row.speaker_id in speaker.ids))
    ]
    kept.sort(key=lambda row: (row.time, row.message_id, row.order))
    answer = _by_whom(case, kept) if topic else _which(case, kept, speaker, span)
    return replace(answer, truncated=answer.truncated or len(rows) >= MAX_MENTIONS)


def _can_speak(named: Named) -> bool:
    return bool(named.pronoun) or named.type == "person"


def _quotes(case: Case, mentions: list[Mention]) -> list[Evidence]:
    messages = {m.id: m for m in case.reader.find(MessageRow, *({"id": one.message_id} for one in mentions))}
    return [
        told(message, sentence_with(message.text, one.name))
        for one in mentions
        if (message := messages.get(one.message_id))
    ]


def _by_whom(case: Case, mentions: list[Mention]) -> Answer:
    question, say = case.question, case.say
    limit = 1 if question.flags & {"first", "last"} else MAX_LISTED
    quotes = _quotes(case, mentions[:1] if "first" in question.flags else mentions[-limit:])
    if not quotes:
        return not_known(say("no_mentions"))
    lines = [say("quote", time=one.said_at.date(), speaker=one.speaker, text=one.quote) for one in quotes]
    answer = answered("\n".join(lines), (), (one.speaker or "" for one in quotes), *quotes)
    if question.language.kinds["when"].search(question.undated):
        day = day_of(quotes[-1].said_at)
        answer = replace(answer, values=(say.window(day),), start=day.start, end=day.end)
    return replace(answer, truncated=limit > 1 and len(mentions) > limit)


def _which(case: Case, mentions: list[Mention], speaker: Named | None, span: Span) -> Answer:
    question, say = case.question, case.say
    by_entity = defaultdict(list)
    for mention in mentions:
        by_entity[mention.entity_id].append(mention)
    entities = {e.id: e for e in case.reader.find(EntityRow, *({"id": one} for one in by_entity))}
    ids = [one for one in by_entity if one in entities and question.type in (None, entities[one].type)]
    roles: dict[str, Entry] = {}
    former: dict[str, Entry] = {}
    owners: tuple[str, ...] = ()
    if cue := next((cue for cue in question.cues if cue.wording.noun), None):
        owners = _owners(case, cue, speaker, span)
        roles, former = _roles(case, cue, owners, span)
        former = {one: former[one] for one in ids if one in former and one not in roles}
        ids = [one for one in ids if one in roles]
    ids.sort(key=lambda one: (-len(by_entity[one]), entities[one].name))
    listed = ids[:MAX_LISTED]
    no_longer = [say("former", names=say.listed(entities[one].name for one in former))] if former else []
    if not listed:
        return not_known(say.joined(say("no_mentions"), *no_longer), case.facts(list(former.values())))
    counts = (
        say("mention", name=entities[one].name, n=len(by_entity[one]), time=by_entity[one][-1].time.date())
        for one in listed
    )
    lines = [say("mentioned", names=say.listed(counts)), *no_longer]
    facts = list(case.facts([roles[one] for one in listed if one in roles]))
    cut = len(ids) > len(listed)
    for flag, section in (("links", _links), ("timeline", _timeline)):
        if flag in question.flags:
            more_lines, more_facts, more_cut = section(case, listed, owners)
            lines, facts, cut = lines + more_lines, facts + more_facts, cut or more_cut
    quotes = _quotes(case, [mention for one in listed for mention in by_entity[one][-3:]])
    unique = list({fact.id: fact for fact in facts}.values())
    answer = answered("\n".join(lines), unique, (entities[one].name for one in listed))
    return replace(answer, evidence=(*quotes, *answer.evidence), truncated=cut)


def _owners(case: Case, cue: Cue, speaker: Named | None, span: Span) -> tuple[str, ...]:
    """Whose customers, or whose friends: those of the name given, else of the speaker or their company."""
    named = next((n for n in case.question.names if n.owner and n.type != "person" and not n.pronoun), None)
    if named:
        return named.ids
    people = speaker.ids if speaker and speaker.pronoun != "we" else case.people.meant_by("i")
    if any(case.ontology.relation(name).subject == "organization" for name in cue.wording.relations):
        return (*people, *case.people.company(people, min(span[1] - TICK, case.now)))
    return people


def _roles(
    case: Case, cue: Cue, owners: tuple[str, ...], span: Span
) -> tuple[dict[str, Entry], dict[str, Entry]]:
    """Those who had the role in the period, and those who had lost it. One first seen later may be older."""
    current, former = {}, {}
    for name in cue.wording.relations if owners else ():
        for entry in case.rows(
            Selection((), name, owners) if cue.wording.inverse else Selection(owners, name)
        ):
            row = entry.row
            one = row.subject_id if cue.wording.inverse else row.object_id
            if holds(row, *span) or (row.valid_from_precision == "unknown" and holds(row, span[0], LATEST)):
                current[one] = entry
            elif row.status in ("ended", "past_undated") and (row.valid_to or EARLIEST) <= span[0]:
                former[one] = entry
    return current, former


def _links(case: Case, ids: list[str], owners: tuple[str, ...]) -> tuple[list[str], list[Fact], bool]:
    """Facts between two of them, and pairs that held together and meet at anyone but the owner."""
    edges = Edges(case.reader, case.ontology, case.clocks)
    direct: dict[str, Entry] = {}
    meeting = defaultdict(list)
    for one, entries in edges.around(ids).items():
        for entry in (entry for entry in entries if holds(entry.row, EARLIEST, case.now + TICK)):
            far = far_end(entry.row, one)[0]
            if far in ids:
                direct[entry.row.id] = entry
            elif far not in owners:
                meeting[far].append((one, entry))
    links = [[entry] for entry in in_time_order(direct.values())] + [
        [first, second]
        for group in meeting.values()
        for (one, first), (other, second) in combinations(group[:MAX_LISTED], 2)
        if one != other and holds(first.row, second.row.valid_from or EARLIEST, second.row.valid_to or LATEST)
    ]
    lines = [case.say.joined(*(case.say.line(entry.row) for entry in link)) for link in links[:MAX_LISTED]]
    facts = case.facts([entry for link in links[:MAX_LISTED] for entry in link])
    cut = edges.truncated or len(links) > MAX_LISTED
    return [case.say("links" if links else "no_links"), *(f"  {line}" for line in lines)], list(facts), cut


def _timeline(case: Case, ids: list[str], _: tuple[str, ...]) -> tuple[list[str], list[Fact], bool]:
    wanted = [Selection(tuple(ids)), Selection(object_ids=tuple(ids))]
    found = changes_in(case.reader, case.ontology, (EARLIEST, LATEST), wanted, case.clocks, MAX_TIMELINE)
    lines = [case.say("timeline"), *(f"  {case.say.change(change)}" for change in found)]
    return lines if found else [], [change.fact for change in found], found.truncated
