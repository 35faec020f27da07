"""The English words for times."""

from graphmem.dates import holidays
from graphmem.dates.calendar import Direction, Part, Unit, Yearly
from graphmem.dates.language import numbered

MONTHS = numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep "
    "october/oct november/nov december/dec",
    1,
)
ALSO_NAMES = {"jan", "mar", "april", "may", "june", "jun", "august"}
WEEKDAYS = numbered(
    "monday/mon tuesday/tues/tue wednesday/weds/wed thursday/thurs/thur/thu friday/fri "
    "saturday/sat sunday/sun",
    0,
)
ONES = numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    1,
)
TENS = {
    word: 10 * n for word, n in numbered("twenty thirty forty fifty sixty seventy eighty ninety", 2).items()
}
ORDINALS = numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
) | {"thirtieth": 30}
DECADES = numbered("twenties thirties forties fifties sixties seventies eighties nineties", 2)
VAGUE = {"couple": (2, 0), "few": (3, 1), "several": (4, 2), "some": (4, 2)}
UNITS: dict[str, Unit] = {
    **dict.fromkeys(("minute", "min"), "minute"),
    **dict.fromkeys(("hour", "hr"), "hour"),
    **dict.fromkeys(("day", "night"), "day"),
    **dict.fromkeys(("week", "wk"), "week"),
    **dict.fromkeys(("month", "mo", "mth"), "month"),
    **dict.fromkeys(("year", "yr"), "year"),
    "weekend": "weekend",
    "quarter": "quarter",
    "decade": "decade",
}
NAMED_DAYS = {
    **dict.fromkeys(("today", "tonight", "tonite", "this morning", "this afternoon", "this evening"), 0),
    **dict.fromkeys(("yesterday", "yday", "last night", "last nite"), -1),
    **dict.fromkeys(("tomorrow", "tmrw", "tmr", "tomorow"), 1),
    **dict.fromkeys(("day before yesterday", "night before last"), -2),
    **dict.fromkeys(("day after tomorrow", "day after tmrw"), 2),
}
DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(("last", "this past", "this last", "previous"), "last"),
    **dict.fromkeys(("this", "current"), "this"),
    **dict.fromkeys(("next", "this coming", "coming", "upcoming"), "next"),
}
PARTS: dict[str, Part] = {
    **dict.fromkeys(("early", "beginning", "start"), "early"),
    **dict.fromkeys(("mid", "middle"), "mid"),
    **dict.fromkeys(("late", "end"), "late"),
}
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
HOLIDAYS: dict[str, Yearly] = {
    **dict.fromkeys(("christmas", "christmas day", "xmas"), holidays.fixed(12, 25)),
    **dict.fromkeys(("new year's", "new years", "new year's day", "new year"), holidays.fixed(1, 1)),
    **dict.fromkeys(("new year's eve", "new years eve", "nye"), holidays.fixed(12, 31)),
    **dict.fromkeys(("valentine's day", "valentines day", "valentine's"), holidays.fixed(2, 14)),
    **dict.fromkeys(("chinese new year", "lunar new year"), holidays.lunar(holidays.SPRING_FESTIVAL, 0, 7)),
    "christmas eve": holidays.fixed(12, 24),
    "halloween": holidays.fixed(10, 31),
    "easter": holidays.easter,
    "thanksgiving": holidays.thanksgiving,
}
COUNTED = """users people customers
    items rows lines words tokens requests records files employees dollars euros
    pounds bucks usd eur rmb yuan miles km meters metres feet ms seconds steps calories points pixels px mb gb
    kb bytes times years days hours characters chars pages"""
NOT_DATES = "boot framework break cleaning floor place time attempt try grade round line row page"
