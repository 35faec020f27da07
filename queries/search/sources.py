"""Which facts have evidence from the messages that a filter matches."""

from array import array
from datetime import datetime
from itertools import compress

from graphmem import forks
from graphmem.model.metadata import Where
from graphmem.model.records import Claim, MessageRow, Support
from graphmem.queries.search.indexes import Feed
from graphmem.queries.search.ranking import column
from graphmem.queries.search.tags import TagIndex
from graphmem.stores.base import Reader


class Sources:
    """The links from facts to messages that have metadata. They are first read when a filter needs them."""

    def __init__(self) -> None:
        self._lock = forks.Lock()
        self._start("")

    def _start(self, epoch: str) -> None:
        self._epoch, self._revision, self._feed = epoch, 0, Feed()
        self._numbers: dict[tuple[str, str, datetime], int] = {}
        self._fact_ids: list[str] = []
        self._live, self._tags = array("b"), TagIndex()

    @property
    def bytes(self) -> int:
        return 400 * len(self._fact_ids) + self._tags.bytes

    def fact_ids(self, reader: Reader, where: Where) -> set[str]:
        with self._lock:
            head = reader.head()
            if head.epoch != self._epoch or head.revision < self._revision:
                self._start(head.epoch)
            if head.revision != self._revision:
                for links in self._feed.batches(reader, Support):
                    self._add(reader, links)
                self._revision = head.revision
            return set(compress(self._fact_ids, (self._tags.mask(where) & column(self._live)).tolist()))

    def _add(self, reader: Reader, links: list[Support]) -> None:
        claims = reader.find(Claim, *({"id": link.claim_id} for link in links), history=True)
        said_in = {claim.id: claim.message_id for claim in claims if claim.message_id}
        messages = reader.find(MessageRow, *({"id": one} for one in said_in.values()))
        metadata = {message.id: message.metadata for message in messages}
        for link in links:
            key = link.fact_id, link.claim_id, link.recorded_from
            if key not in self._numbers and (own := metadata.get(said_in.get(link.claim_id, ""))):
                self._numbers[key] = len(self._fact_ids)
                self._fact_ids.append(link.fact_id)
                self._live.append(True)
                self._tags.add(own)
            if key in self._numbers:
                self._live[self._numbers[key]] = link.recorded_to is None
