"""Facts, periods and quotes in the words of a question's language."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from dateutil.relativedelta import relativedelta

from graphmem.model.names import is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.periods import change_time
from graphmem.model.records import FactRow
from graphmem.model.times import Precision, Window, format_end, format_time
from graphmem.model.values import Fact
from graphmem.model.zones import speakers_time
from graphmem.queries.ask.language import Language
from graphmem.queries.graph import Change
from graphmem.queries.graph.changes import WITHDRAWN
from graphmem.queries.search import Hit

LONGEST_QUOTE = 240
COARSE: tuple[Precision | None, ...] = ("season", "year", "decade")


def has_stated_start(fact: Fact) -> bool:
    """Whether someone told of its start. If not, `valid_from` is only when it was first heard of."""
    return fact.valid_from_precision != "unknown" or any(one.kind == "starts" for one in fact.evidence)


@dataclass(frozen=True, slots=True)
class Phrasing:
    language: Language
    ontology: Ontology
    now: datetime
    zone: tzinfo

    def __call__(self, reply: str, /, **parts: object) -> str:
        return self.language.replies[reply].format(**parts)

    def listed(self, names: Iterable[str]) -> str:
        return self("comma").join(dict.fromkeys(names))

    def joined(self, *sentences: str) -> str:
        return self("gap").join(filter(None, sentences))

    def time(self, moment: datetime, precision: Precision | None = "instant") -> str:
        return format_time(moment, precision, self.zone)

    def last(self, end: datetime, precision: Precision | None) -> str:
        """The last day, month or year before an end."""
        return format_end(end, precision, self.zone)

    def day(self, said_at: datetime) -> date:
        return speakers_time(said_at, self.zone).date()

    def sentence(self, fact: Fact | FactRow, *, over: bool = False) -> str:
        known = fact.relation in self.ontology.relations or is_entity(fact.object_id or "")
        phrase = self.ontology.phrase(fact.relation, self.language.code)
        phrase = self.language.past_phrases.get(fact.relation, phrase) if over else phrase
        names, target = self.language.names, fact.object
        if self.ontology.relation(fact.relation).event:
            for own, retold in self.language.own_words.items():
                target = own.sub(retold, target)
        words = self(
            "sentence" if known else "attribute",
            subject=names.get(fact.subject, fact.subject),
            phrase=phrase if known else names.get(fact.relation, phrase),
            object=names.get(target, target),
        )
        return " ".join(words.split())

    def line(self, fact: Fact | FactRow) -> str:
        """A fact with its period, so that one that is over never reads as current."""
        if fact.status in WITHDRAWN:
            return self("withdrawn", sentence=self.sentence(fact))
        over = fact.status != "open" and (fact.valid_to is None or fact.valid_to <= self.now)
        period = self("inferred", period=self.period(fact)) if fact.inferred else self.period(fact)
        return self("dated", sentence=self.sentence(fact, over=over), period=period)

    def period(self, fact: Fact | FactRow) -> str:
        end = fact.valid_to and self.last(fact.valid_to, fact.valid_to_precision)
        if fact.valid_from is None:
            return self("until", end=end) if end else self("undated")
        start = self.time(fact.valid_from, fact.valid_from_precision)
        if fact.valid_from_precision == "unknown":
            return self("seen_until" if end else "seen", start=start, end=end)
        if fact.valid_to and self.ontology.relation(fact.relation).event:
            return self.window(Window(fact.valid_from, fact.valid_to, fact.valid_from_precision))
        if end:
            return start if start == end else self("between", start=start, end=end)
        return self("since" if fact.valid_from <= self.now else "from", start=start)

    def window(self, window: Window) -> str:
        precision: Precision = "day" if window.precision in ("instant", "unknown") else window.precision
        first = self.time(window.start, precision)
        last = max(self.last(window.end, precision), first)
        return first if first == last else self("between", start=first, end=last)

    def change(self, change: Change) -> str:
        fact, reply = change.fact, str(change.kind)
        time = change_time(change.kind, change.time, fact, self.zone)
        if change.kind == "began" and not has_stated_start(fact):
            reply = "noted"
        return self(reply, time=time, sentence=self.sentence(fact, over=change.kind == "ended"))

    def length(self, start: datetime, end: datetime, *precisions: Precision | None) -> str:
        """No more exactly than its ends are known."""
        gap = relativedelta(end, start)
        if gap.years and any(precision in COARSE for precision in precisions):
            parts = {"years": gap.years + (gap.months >= 6)}
        elif gap.years or gap.months:
            parts = {"years": gap.years, "months": gap.months}
        else:
            parts = {"days": max(gap.days, 1)}
        forms = [self(unit, n=n).split("|")[0 if n == 1 else -1] for unit, n in parts.items() if n]
        return self.joined(*forms)

    def quote(self, hit: Hit, words: str | None = None) -> str:
        text = " ".join((words or hit.text).split())
        text = text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + "…"
        line = self("quote", time=hit.time.date() if hit.time else "", speaker=hit.speaker, text=text)
        return self("outdated", line=line, note=hit.outdated) if hit.outdated else line
