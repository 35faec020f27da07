"""What each MCP tool does. What they recall is fenced, so that it is never learned again."""

import json
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from typing import Annotated, Any, Literal

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from graphmem import Fact, Hit, InputError, Memory, Report
from graphmem.model.fence import fenced
from graphmem.model.names import fold
from graphmem.model.periods import confidence_note, fact_line
from graphmem.model.plain_values import spelled
from graphmem.model.records import ValueType
from graphmem.model.zones import named_zone, speakers_time
from graphmem.server.mcp.arguments import (
    Date,
    FactId,
    Metadata,
    NewFact,
    Object,
    Reason,
    Relation,
    Scopes,
    Subject,
    Value,
    Where,
)
from graphmem.server.mcp.extraction import assignment

_TIMELINE_LINES = 200
_BATCH = 200
_THE_USER = {"i", "me", "user", "我", "用户"}


class Tools:
    def __init__(self, memory: Memory, speaker: str, scopes: Sequence[str]) -> None:
        self._memory, self._speaker, self._scopes = memory, speaker, scopes

    def remember(
        self,
        text: str,
        speaker: str | None = None,
        time: Date = None,
        session: str | None = None,
        metadata: Metadata = None,
    ) -> str:
        """Store something that a person said, word for word, and extract its facts.

        `speaker` is the user unless given, and `time` is when it was said, by default now.
        """
        if time is None and (stale := self._outdated_quote(text)):
            raise ToolError(
                f"These words are stored already, and outdated: {stale}. If they were said anew, give `time`."
            )
        message = {"text": text, "speaker": speaker or self._speaker, "role": "user", "time": time}
        return self._outcome(self._memory.add([{**message, "metadata": metadata}], session=session))

    def state_fact(
        self,
        subject: Subject,
        relation: Relation,
        object: Object = None,
        value: Value = None,
        valid_from: Date = None,
        valid_to: Date = None,
        alongside: bool = False,
        reason: Reason = None,
        value_type: ValueType | None = None,
    ) -> str:
        """Record one exact fact, and see what it displaced.

        A new home, job, role or attribute value ends the old one, unless `alongside` (a second job).
        A value that has ended is revived only with `valid_from`.
        """
        subject, object = self._named(subject), object and self._named(object)
        if valid_from is None and (
            stale := self._over(subject, relation, _target(object, value, value_type))
        ):
            raise ToolError(stale)
        return self._outcome(
            self._memory.add_fact(
                subject,
                relation,
                object,
                value=value,
                value_type=value_type,
                valid_from=valid_from,
                valid_to=valid_to,
                alongside=alongside,
                reason=reason,
            )
        )

    def state_facts(self, facts: Annotated[list[NewFact], Field(max_length=_BATCH)]) -> str:
        """Record several exact facts, all or none. Each has the arguments of `state_fact`."""
        for number, fact in enumerate(facts, 1):
            fact.subject, fact.object = self._named(fact.subject), fact.object and self._named(fact.object)
            try:
                target = _target(fact.object, fact.value, fact.value_type)
                stale = fact.valid_from is None and self._over(fact.subject, fact.relation, target)
            except InputError as error:
                stale = str(error)
            if stale:
                raise ToolError(f"row {number}: {stale}")
        return self._outcome(self._memory.add_facts([fact.model_dump() for fact in facts]))

    def end_fact(
        self,
        subject: Subject | None = None,
        relation: Relation | None = None,
        object: Object = None,
        value: Value = None,
        at: Date = None,
        reason: Reason = None,
        fact: FactId = None,
    ) -> str:
        """Record that a fact was true and has stopped, at `at` or else now. It stays in the history."""
        names = self._held(subject, relation, object, value)
        return self._outcome(self._memory.end_fact(*names, value=value, fact=fact, at=at, reason=reason))

    def retract_fact(
        self,
        subject: Subject | None = None,
        relation: Relation | None = None,
        object: Object = None,
        value: Value = None,
        at: Date = None,
        reason: Reason = None,
        fact: FactId = None,
    ) -> str:
        """Record that a fact was a mistake and never true. `at` or `fact` picks one of several periods."""
        names = self._held(subject, relation, object, value)
        return self._outcome(self._memory.retract_fact(*names, value=value, fact=fact, at=at, reason=reason))

    def unread_messages(self, limit: int = 32, after: str | None = None, instructions: bool = True) -> str:
        """Get stored messages that no capable model has read, to extract their facts yourself.

        Use it when the user asks you to improve the memory. Answer with `submit_claims`, and repeat.
        `after` is a batch to skip. Set `instructions` to false while you still have them.
        """
        return assignment(self._memory.unread_messages(limit=limit, after=after), instructions=instructions)

    def submit_claims(
        self, batch: str, claims: list[dict[str, Any]], entities: list[dict[str, Any]] | None = None
    ) -> str:
        """Answer a batch from `unread_messages`, in the form that its instructions give.

        This replaces all that was extracted from those messages: one with no claim is left with none.
        If any claim fails its check, nothing is stored. Answering a batch again replaces your answer.
        """
        return self._outcome(self._memory.submit_claims(batch, claims, entities=entities or ()), "Accepted.")

    def undo(self, report: Annotated[str, Field(description='The id after "Undo with".')]) -> str:
        """Take back a `state_fact`, `state_facts`, `end_fact` or `retract_fact` that was made by mistake."""
        return self._outcome(self._memory.undo(report))

    def merge(self, entity: Subject, into: Subject) -> str:
        """Join two entities that are the same one. `into` keeps its name. `split` undoes it."""
        return self._outcome(self._memory.merge(self._named(entity), self._named(into)), "Merged.")

    def split(self, entity: Subject, name: str, message_ids: list[str] | None = None) -> str:
        """Part an entity that is really two: what these messages say of it moves to the one called `name`.

        Without `message_ids`, `name` is one of its names, and what was said under that name leaves.
        """
        return self._outcome(self._memory.split(self._named(entity), name, messages=message_ids), "Split.")

    def pin(
        self, fact: Annotated[str, Field(description="Its id, from `timeline`.")], pinned: bool = True
    ) -> str:
        """Keep a fact first in the profile for as long as it holds, or with `pinned` false let it go."""
        (self._memory.pin if pinned else self._memory.unpin)(fact)
        return "Pinned." if pinned else "Unpinned."

    def recall(
        self,
        query: str = "",
        budget: int = 1000,
        project: str | None = None,
        where: Where = None,
        scopes: Scopes = None,
    ) -> str:
        """The profile, your notes, and the current facts and quotes for `query`, in `budget` tokens.

        `project` says which project "the project" is.
        """
        speaker = None if self._speaker == "user" else self._speaker
        block = self._memory.context(
            query, budget=budget, speaker=speaker, project=project, where=where, scopes=self._reach(scopes)
        )
        return block.text or "Nothing found."

    def search(
        self,
        query: str,
        kind: Literal["message", "fact", "entity"] | None = None,
        limit: int = 10,
        where: Where = None,
        scopes: Scopes = None,
    ) -> str:
        """Find messages, current facts and entities by keywords or meaning. Outdated quotes are marked."""
        hits = self._memory.search(query, kind=kind, limit=limit, where=where, scopes=self._reach(scopes))
        return _recalled(map(self._hit, hits))

    def ask(self, question: str, where: Where = None, scopes: Scopes = None) -> str:
        """Answer a plain question in English or Chinese, with quotes: "Where did Maya work before Acme?"."""
        answer = self._memory.ask(question, speaker=self._speaker, where=where, scopes=self._reach(scopes))
        zone = self._zone()
        quotes = [
            f"{self._source(e.scope)}{speakers_time(e.said_at, zone).date()} "
            f'{e.speaker}: "{e.quote}"{confidence_note(e.confidence)}'
            for e in answer.evidence[:10]
            if e.quote
        ]
        return _recalled([answer.text, *(quotes or map(self._hit, answer.messages))])

    def timeline(
        self,
        subject: Subject,
        relation: str | None = None,
        known_at: Date = None,
        where: Where = None,
        scopes: Scopes = None,
    ) -> str:
        """Every fact about an entity, past and present, in time order; as believed at `known_at`."""
        facts = self._memory.timeline(
            self._named(subject), relation, known_at=known_at, where=where, scopes=self._reach(scopes)
        )
        left_out = len(facts) - _TIMELINE_LINES
        notice = [f"({left_out} earlier facts are left out; name a relation.)"] if left_out > 0 else []
        shown = facts[-_TIMELINE_LINES:]
        lines = (f"{line} [{fact.id}]" for fact, line in zip(shown, self._lines(shown), strict=True))
        return _recalled([*notice, *lines])

    def digest(
        self, session: str | None = None, since: Date = None, until: Date = None, budget: int = 1000
    ) -> str:
        """A dated log of what happened and changed in a session or a period, in `budget` tokens."""
        return (
            self._memory.digest(session=session, since=since, until=until, budget=budget).text
            or "Nothing found."
        )

    def note(self, text: str | None = None, old: str | None = None, name: str = "general") -> str:
        """Keep a short note for your future self: a convention, or a lesson and when it holds.

        `text` alone adds an entry. `old` is any part of an entry, to replace with `text` or else remove.
        """
        if old is None:
            note = self._memory.add_note(text or "", name=name)
        else:
            note = (
                self._memory.replace_note(old, text, name=name)
                if text
                else self._memory.remove_note(old, name=name)
            )
        return f"Saved. The note uses {note.used} of {note.limit} characters."

    def forget(
        self,
        message_id: str | None = None,
        session: str | None = None,
        entity: str | None = None,
        confirm: bool = False,
    ) -> str:
        """Erase a message, a session or an entity for good, only if the user asks you to.

        Without `confirm` it only says what would go. For a fact that is merely wrong, use `retract_fact`.
        """
        gone = self._memory.forget(message=message_id, session=session, entity=entity, dry_run=not confirm)
        counts = f"messages: {gone.messages}, facts: {gone.facts}, entities: {gone.entities}"
        outcome = f"Erased {counts}." if confirm else f"This would erase {counts}. Call again with `confirm`."
        return "\n".join([outcome, *gone.warnings])

    def _zone(self) -> tzinfo:
        return named_zone(self._memory.settings().tz)

    def _lines(self, facts: Iterable[Fact]) -> list[str]:
        zone = self._zone()
        return [self._source(fact.scope) + fact_line(fact, zone) for fact in facts]

    def _hit(self, hit: Hit) -> str:
        said = f" {hit.id} {hit.time.date()} {hit.speaker}" if hit.kind == "message" and hit.time else ""
        metadata = f" {json.dumps(hit.metadata, ensure_ascii=False)[:200]}" if hit.metadata else ""
        outdated = f" [OUTDATED: {hit.outdated}]" if hit.outdated else ""
        return f"{self._source(hit.scope)}[{hit.kind}{said}{metadata}] {hit.text[:1000]}{outdated}"

    def _source(self, scope: str) -> str:
        return f"[{scope}] " if len(self._scopes) > 1 else ""

    def _reach(self, scopes: Scopes) -> Sequence[str]:
        if not set(scopes or ()) <= set(self._scopes):
            raise ToolError(f"This server reads only these scopes: {list(self._scopes)}.")
        return scopes or self._scopes

    def _outcome(self, report: Report, done: str | None = None) -> str:
        ended = {fact.id for fact in report.ended}
        lines = [f"Added: {line}" for line in self._lines(f for f in report.added if f.id not in ended)]
        lines += [f"No longer holds: {line}" for line in self._lines(report.ended)]
        unchanged = "Stored. No fact changed." if report.id or report.messages_added else "No fact changed."
        lines = [done, *lines] if done else lines or [unchanged]
        lines += [f"Warning: {one}" for one in report.warnings]
        return _recalled([*lines, *([f"Undo with {report.id}"] if report.id else [])])

    def _named(self, name: str) -> str:
        return self._speaker if fold(name) in _THE_USER else name

    def _held(
        self, subject: str | None, relation: str | None, object: str | None, value: Value
    ) -> tuple[str | None, str | None, str | None]:
        """The names of a fact that is on record, so that a slip of the model's adds nothing."""
        if subject is None or relation is None:
            return subject, relation, object
        subject, object = self._named(subject), object and self._named(object)
        if not self._memory.timeline(subject, relation, object or _target(None, value)):
            held = "; ".join(self._lines(self._memory.facts(subject, relation)[:10]))
            raise ToolError(f"There is no such fact. What holds: {held or 'nothing'}.")
        return subject, relation, object

    def _over(self, subject: str, relation: str, target: str | None) -> str | None:
        """A refusal, if the fact has ended: a model may repeat what it recalled."""
        if not target or self._memory.facts(subject, relation, target):
            return None
        over = [fact for fact in self._memory.timeline(subject, relation, target) if fact.status != "open"]
        lines = self._lines(over[-1:])
        return f"That no longer holds: {lines[0]}. If it is true again, give `valid_from`." if lines else None

    def _outdated_quote(self, text: str) -> str | None:
        words = text.strip(" \n\"'“”.。").casefold()
        hits = self._memory.search(words[:500], kind="message", limit=5) if words else []
        return next((hit.outdated for hit in hits if hit.outdated and words in hit.text.casefold()), None)


def _target(object: str | None, value: Value, value_type: ValueType | None = None) -> str | None:
    return object if value is None else spelled(value, value_type)[0]


def _recalled(lines: Iterable[str]) -> str:
    return fenced("\n".join(" ".join(line.split()) for line in lines) or "Nothing found.")
