"""What goes into every prompt: the profile, the notes and digests."""

from graphmem.ingest import notes as editing
from graphmem.memory.core import Core
from graphmem.model.notes import DEFAULT_NOTE, Note
from graphmem.model.times import Time
from graphmem.model.values import Fact
from graphmem.queries.context.digest import Digest, drafts, fit
from graphmem.queries.context.profile import Profile, profile
from graphmem.queries.notes import notes


class Standing(Core):
    def profile(self, entity: str | None = None, *, limit: int = 2000) -> Profile:
        """An entity's current facts that matter most, in at most `limit` characters.

        By default it is about the user and the project. The text stays the same until the facts change.
        """
        return self._read(lambda reader: profile(reader, self._ontology, self._scope, entity, limit))

    def pin(self, fact: Fact | str) -> None:
        """Rank a fact (or a fact's id) first in the profile for as long as it holds."""
        self._write(lambda writer: editing.set_pin(writer, fact, pinned=True))

    def unpin(self, fact: Fact | str) -> None:
        """Let a pinned fact rank, and fade, like any other."""
        self._write(lambda writer: editing.set_pin(writer, fact, pinned=False))

    def notes(self, *, name: str | None = None, at: Time | None = None) -> list[Note]:
        """All notes, or the one with this name; as they are, or as they were `at` a time."""
        return self._read(lambda reader: notes(reader, name, at))

    def add_note(self, text: str, *, name: str = DEFAULT_NOTE, limit: int | None = None) -> Note:
        """Add an entry to a note. `limit` sets the note's size in characters, which is 2,200 at first."""
        return self._write(lambda writer: editing.add_note(writer, name, text, limit))

    def replace_note(self, old: str, new: str, *, name: str = DEFAULT_NOTE) -> Note:
        """Put `new` in place of the whole entry that contains `old`."""
        return self._write(lambda writer: editing.replace_note(writer, name, old, new))

    def remove_note(self, old: str, *, name: str = DEFAULT_NOTE) -> Note:
        """Remove the entry that contains `old`. Earlier versions of the note keep it."""
        return self._write(lambda writer: editing.remove_note(writer, name, old))

    def digest(
        self,
        *,
        session: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        budget: int = 1000,
    ) -> Digest:
        """A dated log of a session or a period, in at most `budget` tokens. An LLM, if set, words it."""
        lines = self._read(lambda reader: drafts(reader, self._ontology, session, since, until))
        if self._settings.llm is None:
            return fit(lines, budget)
        from graphmem.ingest.pipeline.budget import DailyBudget
        from graphmem.queries.context.llm_digest import reworded

        daily = DailyBudget(self._store, self._scope, self._settings.daily_tokens)
        return reworded(lines, budget, self._settings.llm, daily)
