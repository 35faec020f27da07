"""Asking what was true when."""

from graphmem.memory.core import Core
from graphmem.model.times import Time
from graphmem.model.values import Backlog, Explanation, Fact, Message
from graphmem.queries import facts, messages
from graphmem.queries.facts import Clocks


class Reading(Core):
    def facts(
        self,
        subject: str | None = None,
        relation: str | None = None,
        object: str | None = None,
        *,
        at: Time | None = None,
        during: tuple[Time | None, Time | None] | None = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
    ) -> list[Fact]:
        """The facts that are true at `at`, or at any time `during` a half-open period.

        `known_at` counts only what had been said by then, and `recorded_at` only what had been stored.
        `at` defaults to `known_at`, else `recorded_at`, else now.
        """
        names, clocks = (subject, relation, object), Clocks.read(at, known_at, recorded_at)
        return self._read(lambda reader: facts.facts(reader, self._ontology, names, clocks, during))

    def timeline(
        self,
        subject: str | None = None,
        relation: str | None = None,
        object: str | None = None,
        *,
        at: Time | None = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
    ) -> list[Fact]:
        """Facts of every status, in time order. With `at`, only those that had begun by then."""
        names, clocks = (subject, relation, object), Clocks.read(at, known_at, recorded_at)
        return self._read(lambda reader: facts.timeline(reader, self._ontology, names, clocks))

    def why(
        self, fact: Fact | str, *, known_at: Time | None = None, recorded_at: Time | None = None
    ) -> Explanation:
        """The quotes behind a fact (or a fact's id), and the claim and rule that ended it."""
        clocks = Clocks.read(None, known_at, recorded_at)
        return self._read(lambda reader: facts.why(reader, self._ontology, fact, clocks))

    def messages(
        self,
        *,
        session: str | None = None,
        speaker: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Message]:
        """Stored messages, oldest first."""
        return self._read(
            lambda reader: messages.messages(
                reader, session=session, speaker=speaker, since=since, until=until, limit=limit, offset=offset
            )
        )

    def conversation(self, message_id: str, *, around: int = 3) -> list[Message]:
        """A message, with up to `around` others of its session on each side."""
        return self._read(lambda reader: messages.conversation(reader, message_id, around))

    def backlog(self) -> Backlog:
        """How many messages wait for extraction, and which ones failed."""
        return self._read(messages.backlog)
