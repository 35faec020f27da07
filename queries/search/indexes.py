"""What search keeps in memory for a scope. Each index follows the store's change feed."""

from array import array
from collections.abc import Iterator
from operator import attrgetter

from graphmem.model.ontology import Ontology
from graphmem.model.records import AliasRow, FactRow, MessageRow, Vector
from graphmem.providers.embedding import unpack
from graphmem.queries.search.keywords import KeywordIndex
from graphmem.queries.search.tags import TagIndex
from graphmem.queries.search.terms import terms
from graphmem.queries.search.vectors import VectorIndex
from graphmem.stores.base import Reader
from graphmem.stores.tables import R

BATCH = 5000
CONVERSATION_GAP_SECONDS = 6 * 3600
CONVERSATION_TURNS = 60
NO_TURN = -1
NEVER = float("inf")

# A cheap sign that a message dates something. Reading every date properly would slow the first search.
_DATING_TERMS = frozenset(
    terms(
        "yesterday today tonight tomorrow ago last next week weekend month year since recently monday "
        "tuesday wednesday thursday friday saturday sunday january february march april june july august "
        "september october november december"
    )
    | {"昨天", "今天", "明天", "前天", "上周", "下周", "去年", "今年", "明年", "月", "年前"}
)


class Feed:
    """How far each kind of record has been read."""

    def __init__(self) -> None:
        self._cursors: dict[type, int] = {}

    def batches(self, reader: Reader, kind: type[R]) -> Iterator[list[R]]:
        while True:
            rows, cursor = reader.changes(kind, self._cursors.get(kind, 0), BATCH)
            yield rows
            self._cursors[kind] = cursor
            if len(rows) < BATCH:
                return


class Documents:
    """Numbered documents, with their terms and vectors."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.numbers: dict[str, int] = {}
        self.keywords = KeywordIndex()
        self.vectors = VectorIndex()
        self._early: dict[str, Vector] = {}

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def bytes(self) -> int:
        return 300 * len(self) + self.keywords.bytes + self.vectors.bytes

    def add_vectors(self, vectors: list[Vector]) -> None:
        """A vector that is read before its document, as a write lands in between, waits for it."""
        waiting = self._early | {vector.owner_id: vector for vector in vectors}
        self._early = {owner: vector for owner, vector in waiting.items() if owner not in self.numbers}
        owners = [owner for owner in waiting if owner in self.numbers]
        self.vectors.add(
            [self.numbers[owner] for owner in owners], [unpack(waiting[owner].data) for owner in owners]
        )

    def _append(self, key: str, words: set[str]) -> int:
        self.numbers[key] = number = len(self.ids)
        self.ids.append(key)
        self.keywords.add(words)
        return number


class MessageIndex(Documents):
    """A conversation is a stretch of one session with no long pause, and of bounded length."""

    def __init__(self) -> None:
        super().__init__()
        self.speakers: dict[str, int] = {}
        self.speaker = array("i")
        self.time = array("d")
        self.previous = array("i")
        self.following = array("i")
        self.conversation = array("i")
        """The number of its first message."""
        self.dated = array("b")
        self.tags = TagIndex()
        self.latest = -NEVER
        self._last_turns: dict[str, tuple[int, int]] = {}

    @property
    def bytes(self) -> int:
        return super().bytes + self.tags.bytes

    def add(self, rows: list[MessageRow]) -> None:
        for row in sorted(rows, key=attrgetter("position")):
            if row.id not in self.numbers:
                self._add(row)

    def _add(self, row: MessageRow) -> None:
        words, time = terms(row.text), row.time.timestamp()
        number = self._append(row.id, words)
        previous, turns = self._last_turns.get(row.session, (NO_TURN, 0))
        if previous != NO_TURN and abs(time - self.time[previous]) <= CONVERSATION_GAP_SECONDS:
            self.following[previous] = number
        else:
            previous, turns = NO_TURN, 0
        self._last_turns[row.session] = number, turns + 1
        self.conversation.append(self.conversation[previous] if turns % CONVERSATION_TURNS else number)
        self.previous.append(previous)
        self.following.append(NO_TURN)
        self.speaker.append(self.speakers.setdefault(row.speaker, len(self.speakers)))
        self.time.append(time)
        self.latest = max(self.latest, time)
        self.dated.append(not _DATING_TERMS.isdisjoint(words))
        self.tags.add(row.metadata)


class FactIndex(Documents):
    """The current version of each fact. One that the store no longer believes stays, marked as not `live`."""

    def __init__(self, ontology: Ontology) -> None:
        super().__init__()
        self.ontology = ontology
        self.rows: list[FactRow] = []
        self.live = array("b")
        self.starts = array("d")
        self.ends = array("d")
        """With `starts`, when search takes it to be true. An event, once it has happened, stays so."""
        self.about: dict[str, array[int]] = {}
        self._relation_terms: dict[str, set[str]] = {}

    @property
    def bytes(self) -> int:
        return super().bytes + 700 * len(self)

    def add(self, rows: list[FactRow]) -> None:
        for row in rows:
            number = self.numbers.get(row.id)
            if number is not None and self.rows[number].recorded_from > row.recorded_from:
                continue
            if number is None or _names(self.rows[number]) != _names(row):
                if number is not None:
                    self.live[number] = False
                number = self._add(row)
            self.rows[number], self.live[number] = row, row.recorded_to is None
            self.starts[number], self.ends[number] = self._period(row)

    def _add(self, row: FactRow) -> int:
        number = self._append(row.id, terms(f"{row.subject} {row.object}") | self._terms_of(row.relation))
        self.rows.append(row)
        for column in (self.live, self.starts, self.ends):
            column.append(0)
        for entity in (row.subject_id, row.object_id):
            self.about.setdefault(entity, array("i")).append(number)
        return number

    def _period(self, row: FactRow) -> tuple[float, float]:
        if row.status in ("overruled", "retracted"):
            return NEVER, NEVER
        if self.ontology.relation(row.relation).event:
            return -NEVER, NEVER
        if row.status == "past_undated":
            return NEVER, NEVER
        start = row.valid_from.timestamp() if row.valid_from else -NEVER
        return start, row.valid_to.timestamp() if row.valid_to else NEVER

    def _terms_of(self, name: str) -> set[str]:
        if name not in self._relation_terms:
            relation = self.ontology.relation(name)
            self._relation_terms[name] = terms(" ".join([name.replace("_", " "), *relation.phrase.values()]))
        return self._relation_terms[name]


class AliasIndex(Documents):
    def __init__(self) -> None:
        super().__init__()
        self.entities: list[str] = []
        self.term_counts = array("i")
        self.live = array("b")

    def add(self, rows: list[AliasRow]) -> None:
        for row in rows:
            key = f"{row.entity_id} {row.recorded_from} {row.folded}"
            if key not in self.numbers:
                words = terms(row.folded)
                self._append(key, words)
                self.entities.append(row.entity_id)
                self.term_counts.append(max(len(words), 1))
                self.live.append(True)
            self.live[self.numbers[key]] = row.recorded_to is None


def _names(row: FactRow) -> tuple[str, str]:
    return row.subject, row.object
