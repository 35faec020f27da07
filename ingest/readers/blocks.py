"""Text in which a header line starts a message, and the lines below it belong to that message."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import time, timedelta
from itertools import chain, pairwise
from typing import Generic, TypeVar

from graphmem.ingest.readers.events import DELETED, EMPTY, MEDIA, NOTICE, Assumption
from graphmem.ingest.readers.fields import elapsed
from graphmem.ingest.readers.locales import WORDS, any_of
from graphmem.ingest.readers.stamps import Stamp

H = TypeVar("H")

_BRACKETED = rf"\[{any_of(WORDS['wechat']['media'])}\]"
_ONLY_MEDIA = re.compile(
    rf"(?:{_BRACKETED}\s*)+|\[(?:文件|链接|位置|语音|小程序|转账|File|Link|Voice)\].*|<(?:\?xml|msg>)[\s\S]*",
    re.IGNORECASE,
)
_RECALLED = re.compile(
    r".{0,60}(?:撤回了一条(?:成员)?消息|recalled a message)(?:[，,。.].{0,20}|\s?重新编辑)?"
)
_NOTICE = re.compile(
    r".{0,200}(?:加入了?群聊|加入本群|移出了群聊|现在可以开始聊天了|以上是打招呼的内容|领取了.{1,40}的红包)。?"
    r'|(?:我|你|["“].{1,40}["”])\s?(?:拍了拍|修改群名为).{0,80}|.{0,80}\$\w{1,20}\$.{0,200}群.{0,80}'
)


@dataclass(slots=True)
class Block(Generic[H]):
    line: int
    header: H | None
    """None for what stands above the first header."""
    body: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.body).strip()


def blocks(lines: Iterable[tuple[int, str]], header_of: Callable[[str], H | None]) -> Iterator[Block[H]]:
    block: Block[H] = Block(1, None, [])
    for number, line in lines:
        if line and (header := header_of(line)) is not None:
            if block.header is not None or block.text:
                yield block
            block = Block(number, header, [])
        else:
            block.body.append(line)
    if block.header is not None or block.text:
        yield block


def blocks_ahead(
    lines: Iterable[tuple[int, str]], header_of: Callable[[str, str], H | None]
) -> Iterator[Block[H]]:
    """As `blocks`, where it takes the next line too to tell a header."""
    following = ""

    def watched() -> Iterator[tuple[int, str]]:
        nonlocal following
        for current, ahead in pairwise(chain(lines, [(0, "")])):
            following = ahead[1]
            yield current

    return blocks(watched(), lambda line: header_of(line, following))


def placeholder(text: str) -> str | None:
    """Why this text, as WeChat and QQ write them, is nobody's speech."""
    if not text:
        return EMPTY
    if _ONLY_MEDIA.fullmatch(text):
        return MEDIA
    if _RECALLED.fullmatch(text):
        return DELETED
    return NOTICE if _NOTICE.fullmatch(text) else None


def header_date(stamp: Stamp | None) -> list[Assumption]:
    return [Assumption(f"the date is {stamp.written}, from the file's header")] if stamp else []


class DayClock:
    """Places stamps that have no date, such as 10:32 and 00:01:05, in the day that a heading gave.

    If the first begins with 0: or 00:, or would be hours before the heading's own time, they count from the
    start of a recording. Else they are times of day.
    """

    def __init__(self, day: Stamp | None = None) -> None:
        self._day = day
        self._start = day.clock if day else None
        self._counts_up: bool | None = None
        self._last = timedelta()

    def place(self, written: Stamp | str | None) -> tuple[Stamp | None, timedelta | None]:
        """A turn's `time` and `offset`. A string is a count such as 75:10, which is no time of day."""
        if isinstance(written, Stamp) and written.numbers:
            self._day, self._start, self._counts_up, self._last = written, None, None, timedelta()
        elif written:
            self._advance(written)
        if self._counts_up is not False:
            return self._day, self._last or None
        day = self._day or Stamp(written="")
        return Stamp(written=day.written, numbers=day.numbers, settled=day.settled, clock=time()), self._last

    def _too_early(self, written: Stamp) -> bool:
        return bool(self._start and written.clock and written.clock.hour < self._start.hour - 1)

    def _advance(self, written: Stamp | str) -> None:
        text = written.written if isinstance(written, Stamp) else written
        count = elapsed(text)
        if self._counts_up is None:
            self._counts_up = count is not None and (
                isinstance(written, str) or text.startswith(("0:", "00:")) or self._too_early(written)
            )
        if self._counts_up and count is not None:
            self._last = count
        elif isinstance(written, Stamp) and (clock := written.clock):
            moment = timedelta(self._last.days, clock.hour * 3600 + clock.minute * 60 + clock.second)
            past_midnight = self._last - moment > timedelta(hours=12)
            self._last = moment + timedelta(days=past_midnight)
