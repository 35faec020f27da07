"""Turn a file's written or missing times into instants with the speaker's offset."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from graphmem.errors import InputError
from graphmem.ingest.readers.date_order import decide_order
from graphmem.ingest.readers.events import Assumption
from graphmem.ingest.readers.path_dates import date_in_folder, date_in_name
from graphmem.ingest.readers.sources import Source
from graphmem.ingest.readers.stamps import DateOrder, Stamp
from graphmem.model.times import local_time, now
from graphmem.model.zones import placed


class Clock:
    """Times for one file. What it had to assume gathers in `assumptions`."""

    def __init__(
        self,
        source: Source,
        all_stamps: Callable[[], Iterable[Stamp]],
        *,
        zone: tzinfo | None,
        default: datetime | None,
        order: DateOrder | None,
    ) -> None:
        self.assumptions: dict[Assumption, None] = {}
        self._source = source
        self._all_stamps = all_stamps
        self._zone = zone
        self._default = default
        self._order = order
        self._start: datetime | None = None
        self._named = date_in_name(source.path)
        self.path_date = self._named or date_in_folder(source.path)

    def day(self, stamp: Stamp) -> date:
        if not stamp.settled and self._order is None:
            self._order, assumption = decide_order([*self._all_stamps()] or [stamp])
            if assumption:
                self.assumptions[assumption] = None
        if day := stamp.day(self._order or "dmy"):
            return day
        order = "" if stamp.settled else f" in {self._order} order (see --date-order)"
        raise InputError(f"{stamp.written!r} is not a date{order}")

    def moment(self, stamp: Stamp | None, offset: timedelta | None, previous: datetime | None) -> datetime:
        """When a message was said. `previous` is the last dated message of its conversation."""
        if stamp and stamp.numbers:
            moment = self._placed(self.day(stamp), stamp.clock, previous)
        elif stamp:
            moment = self._placed((previous or self._file_start()).date(), stamp.clock, previous)
        elif previous:
            self._assume("a message without a time takes that of the one before it")
            moment = previous
        else:
            moment = self._file_start()
        # At a fixed offset first: adding to a time in a zone forgets which of two repeated hours it was.
        return local_time(local_time(moment) + (offset or timedelta()))

    def _placed(self, day: date, clock: time | None, previous: datetime | None = None) -> datetime:
        moment = datetime.combine(day, clock or time())
        if moment.tzinfo is None:
            zone = self._zone or (self._default and self._default.tzinfo) or UTC
            self._assume(f"local times are in {zone}" + ("" if self._zone else "; --tz gives another zone"))
            return placed(moment, zone, previous)
        # UTC is how exports store times, and says nothing of where the speaker was.
        return moment.astimezone(self._zone) if self._zone and not moment.utcoffset() else moment

    def _file_start(self) -> datetime:
        if self._start is None:
            self._start, origin = self._outside_date()
            self._assume(
                f"undated messages are dated {self._start:%Y-%m-%d %H:%M}, {origin}",
                doubtful=not (self.path_date or self._default),
            )
        return self._start

    def _outside_date(self) -> tuple[datetime, str]:
        if stamp := self.path_date:
            origin = "from the file's name" if self._named else "from the folder's name"
            return self._placed(self.day(stamp), stamp.clock), origin
        if self._default:
            return self._default, "from --time"
        origin = "when the file was last changed" if self._source.modified else "the time of reading"
        moment = (self._source.modified or now()).astimezone(self._zone or UTC).replace(microsecond=0)
        return moment, f"{origin}; --time gives the real date"

    def _assume(self, text: str, doubtful: bool = False) -> None:
        self.assumptions[Assumption(text, doubtful)] = None
