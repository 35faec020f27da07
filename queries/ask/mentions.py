"""Answer who mentioned what and when, how those mentioned are related, and what their history is."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

from graphmem.model.records import EntityRow, Mention, MessageRow
from graphmem.model.times import EARLIEST, LATEST
from graphmem.model.values import Evidence, Fact
from graphmem.model.zones import speakers_time
from graphmem.queries.ask.connections import TICK
from graphmem.queries.ask.matching import MAX_LISTED, Case, answered, not_known
from graphmem.queries.ask.naming import Named
from graphmem.queries.ask.passages import day_of, sentence_with, told
from graphmem.queries.ask.question import Cue, Question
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
    if question.words or question.negated:
        return None
    speaker, topic = _speaker_and_topic(question)
    if speaker and (speaker.is_unclear or not speaker.ids):
        return not_known(case.say("ambiguous", names=speaker.name))
    span = question.period or (EARLIEST, case.now + TICK)
    found, cut = _mentions(case, speaker, topic, span)
    answer = _by_whom(case, found) if topic else _which(case, found, speaker, span)
    return replace(answer, truncated=answer.truncated or cut)


def _speaker_and_topic(question: Question) -> tuple[Named | None, Named | None]:
    names = [named for named in question.names if not (named.owner and question.cues)]
    speaker = next((n for n in names if n.place < question.asked_at and n.can_speak), None)
    return speaker, next((named for named in names if named is not speaker), None)


def _mentions(
    case: Case, speaker: Named | None, topic: Named | None, span: Span
) -> tuple[list[Mention], bool]:
    """The speaker's mentions of the topic, in order, and whether there were too many to read."""
    latest = Range("time", *span, limit=MAX_MENTIONS, descending=True)
    matches = [{"entity_id": one} for one in topic.ids] if topic else []
    rows = [row for match in matches or [{}] for row in case.reader.page(Mention, latest, **match)]
    speakers = speaker.ids if speaker and speaker.pronoun != "we" else None
    kept = [row for row in rows if not row.recorded_to and (speakers is None or row.speaker_id in speakers)]
    return sorted(kept, key=lambda row: (row.time, row.message_id, row.order)), len(rows) >= MAX_MENTIONS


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
    lines = [say("quote", time=say.day(one.said_at), speaker=one.speaker, text=one.quote) for one in quotes]
    answer = answered("\n".join(lines), (), (one.speaker or "" for one in quotes), *quotes)
    if question.language.kinds["when"].search(question.undated):
        day = day_of(speakers_time(quotes[-1].said_at, say.zone))
        answer = replace(answer, values=(say.window(day),), start=day.start, end=day.end)
    return replace(answer, truncated=limit > 1 and len(mentions) > limit)


def _which(case: Case, mentions: list[Mention], speaker: Named | None, span: Span) -> Answer:
    question, say = case.question, case.say
    by_entity = defaultdict(list)
    for mention in mentions:
        by_entity[mention.entity_id].append(mention)
    entities = {e.id: e for e in case.reader.find(EntityRow, *({"id": one} for one in by_entity))}
    ids = [one for one in by_entity if one in entities and question.type in (None, entities[one].type)]
    ids, roles, former, owners = _in_role(case, ids, speaker, span)
    ids.sort(key=lambda one: (-len(by_entity[one]), entities[one].name))
    listed = ids[:MAX_LISTED]
    no_longer = [say("former", names=say.listed(entities[one].name for one in former))] if former else []
    if not listed:
        return not_known(say.joined(say("no_mentions"), *no_longer), case.facts(list(former.values())))
    counts = (
        say("mention", name=entities[one].name, n=len(by_entity[one]), time=say.day(by_entity[one][-1].time))
        for one in listed
    )
    lines = [say("mentioned", names=say.listed(counts)), *no_longer]
    facts = list(case.facts([roles[one] for one in listed if one in roles]))
    more_lines, more_facts, cut = _sections(case, listed, owners)
    quotes = _quotes(case, [mention for one in listed for mention in by_entity[one][-3:]])
    unique = list({fact.id: fact for fact in facts + more_facts}.values())
    answer = answered("\n".join(lines + more_lines), unique, (entities[one].name for one in listed))
    return replace(answer, evidence=(*quotes, *answer.evidence), truncated=cut or len(ids) > len(listed))


def _in_role(
    case: Case, ids: list[str], speaker: Named | None, span: Span
) -> tuple[list[str], dict[str, Entry], dict[str, Entry], tuple[str, ...]]:
    """For "which customers…": those who had the role, their facts, those who had lost it, and whose it is."""
    cue = next((cue for cue in case.question.cues if cue.wording.noun), None)
    if cue is None:
        return ids, {}, {}, ()
    owners = _owners(case, cue, speaker, span)
    roles, former = _roles(case, cue, owners, span)
    former = {one: former[one] for one in ids if one in former and one not in roles}
    return [one for one in ids if one in roles], roles, former, owners


def _sections(case: Case, ids: list[str], owners: tuple[str, ...]) -> tuple[list[str], list[Fact], bool]:
    """The lines and facts of the links and the timeline, if asked for, and whether either was cut short."""
    lines: list[str] = []
    facts: list[Fact] = []
    cut = False
    for flag, section in (("links", _links), ("timeline", _timeline)):
        if flag in case.question.flags:
            more_lines, more_facts, more_cut = section(case, ids, owners)
            lines, facts, cut = lines + more_lines, facts + more_facts, cut or more_cut
    return lines, facts, cut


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
