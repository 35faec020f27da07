"""Telling the memory things."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from graphmem.ingest.facts import exact
from graphmem.memory.core import Core
from graphmem.model.records import JobState
from graphmem.model.times import Time
from graphmem.model.values import Message, Report


class Writing(Core):
    def add(
        self,
        messages: Iterable[Mapping[str, Any] | Message | str],
        *,
        session: str | None = None,
        wait: bool = True,
    ) -> Report:
        """Store messages and extract their facts. Either all are stored, or none.

        A message has `text` (or `content`), and may have `speaker`, `role`, `time`, `id` and `session`.
        With `wait=False` it returns once they are durable; `process` or a server extracts them.
        """
        from graphmem.ingest.pipeline.intake import new_messages

        return self._pipeline.add_at_once(new_messages(messages, session), wait=wait)

    def process(self, *, retry: bool = False, progress: Callable[[int], None] | None = None) -> Report:
        """Extract the pending messages, and with `retry` also those whose extraction failed."""
        states: list[JobState] = ["pending", "failed", "retry"] if retry else ["pending"]
        return self._pipeline.drain(states, progress)

    def reextract(
        self, *, session: str | None = None, progress: Callable[[int], None] | None = None
    ) -> Report:
        """Read the stored messages again with today's extractor. History and the user's corrections stay."""
        return self._pipeline.reextract(session, progress)

    def add_fact(
        self,
        subject: str,
        relation: str,
        object: str | None = None,
        *,
        value: exact.Value | None = None,
        valid_from: Time | None = None,
        valid_to: Time | None = None,
        said_at: Time | None = None,
        alongside: bool = False,
        reason: str | None = None,
    ) -> Report:
        """State a fact about an entity or a plain `value`. With `alongside`, it displaces nothing."""
        return self._pipeline.state(
            exact.request(
                "holds" if valid_from is None else "starts",
                subject,
                relation,
                object,
                value,
                start=valid_from,
                end=valid_to,
                said_at=said_at,
                alongside=alongside,
                reason=reason,
            )
        )

    def end_fact(
        self,
        subject: str,
        relation: str,
        object: str | None = None,
        *,
        value: exact.Value | None = None,
        at: Time | None = None,
        said_at: Time | None = None,
        reason: str | None = None,
    ) -> Report:
        """Say that a fact stopped being true, at `at` or else now."""
        return self._pipeline.state(
            exact.request("ends", subject, relation, object, value, end=at, said_at=said_at, reason=reason)
        )

    def retract_fact(
        self,
        subject: str,
        relation: str,
        object: str | None = None,
        *,
        value: exact.Value | None = None,
        at: Time | None = None,
        said_at: Time | None = None,
        reason: str | None = None,
    ) -> Report:
        """Say that a fact was never true: its period that contains `at`, or else its latest."""
        return self._pipeline.state(
            exact.request(
                "never", subject, relation, object, value, start=at, end=at, said_at=said_at, reason=reason
            )
        )
