"""English dates, and those written in digits alone."""

import re
from dataclasses import replace
from datetime import date

from graphmem.dates.calendar import DAY, every_year, full_year, unit_around
from graphmem.dates.english_words import (
    ALSO_NAMES,
    COUNTED,
    DECADES,
    DIRECTIONS,
    HOLIDAYS,
    MONTHS,
    NAMED_DAYS,
    NOT_DATES,
    ONES,
    ORDINALS,
    PARTS,
    SEASONS,
    TENS,
    UNITS,
    VAGUE,
    WEEKDAYS,
)
from graphmem.dates.language import Language, Marker, Moment, any_of
from graphmem.dates.pieces import Amount, Doubt, Piece, relative

MONTH = rf"(?P<month>{any_of(MONTHS)})"
UNIT = rf"(?P<unit>{any_of(UNITS)})"
NUMBER = rf"(?:{any_of(TENS)}(?:[- ]{any_of(ONES)})?|{any_of(ONES)})"
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:twenty[- ]|thirty[- ])?{any_of(ORDINALS)})"
DAY_NUMBER = rf"(?P<day>{ORDINAL}|\d\d?)"
YEAR = r"(?:19|20)\d\d"
# Digits that are no part of a price, a version or an id.
OPEN = r"(?<![\w$€£¥#@=])(?<![\d][.,:/])(?:(?<![a-z][-/])|(?<=mid-))"
CLOSE = r"(?![\w%+]|[.,:/]\d)"
ABOUT = (
    r"(?:(?:about|around|almost|nearly|roughly|like|over|just over|just under|more than|maybe|close to) |~)"
)
AMOUNT = (
    rf"{ABOUT}?{OPEN}(?:(?:an? )?(?P<vague>{any_of(VAGUE)})(?: of)? |(?P<half>half an? )|(?P<one>an? )"
    rf"|(?P<count>\d{{1,3}}(?:\.\d)?|{NUMBER})"
    rf"(?:(?:-| or | to )(?:\d\d?|{NUMBER}))?\+?(?P<plus> and a half)? ?)"
    rf"{UNIT}s?(?P<and_half> and a half)?(?:,? (?:and )?(?P<months>\d\d?|{NUMBER}) months?)?\b"
)
NOT_DONE_YET = re.compile(r"\b(?:ha(?:ve|s|d)(?:n'?t| not)|first time)\b[^.,;!?]*$")  # "... in two years"
THE = "(?:the )?"
NO_DAY_OR_COUNT = rf"(?!-| (?:of )?{any_of(MONTHS)}\b| {any_of(COUNTED.split())}\b| percent)"
LONGEST_SHORT_RANGE = 30  # years
ROUGHLY = r"(?:(?:about|around|like|roughly|maybe|sometime in) )?"

ENGLISH = Language(
    trigger=re.compile(r"[a-z0-9]"),
    glue=re.compile(r"[ ,/-]{0,3}(?:(?:of|in|on) )?(?:the )?"),
    range_link=re.compile(
        rf" ?[-~到至] ?|,? (?:to|until|till|til|through|thru|up to|up until|(?P<paired>and)) {THE}"
    ),
    range_opener=re.compile(
        rf"(?:\b(?:from|in|during|(?P<paired>between|all of|whole of|throughout)) {THE}|从)$", re.ASCII
    ),
    range_closer=re.compile(r"(?P<paired>期间|之间)"),
    prefixes=(
        Marker(rf"\b(?:ever )?since {ROUGHLY}(?:back in )?{THE}", "since", "past"),
        Marker(rf"\b(?:starting|beginning|effective|commencing)(?: from| on| in)? {THE}", "since", "future"),
        Marker(rf"\bas (?:of|from) {THE}", "since"),
        Marker(rf"\bfrom {ROUGHLY}{THE}", "since", clear=False),
        Marker(rf"\b(?:up )?(?:until|till|til|through|thru) {ROUGHLY}{THE}", "until"),
        Marker(rf"\bby {THE}", "before", "future", clear=False),
        Marker(rf"\b(?:before|prior to) {THE}", "before", clear=False),
        Marker(rf"\bafter {THE}", "after", clear=False),
        Marker(
            rf"\b(?:(?:way )?back |sometime |early |late |earlier |later )?(?:in|during) {ROUGHLY}{THE}", "at"
        ),
        Marker(rf"\b(?:(?:back )?on|at|over|around|circa|earlier|later) {THE}", "at", clear=False),
        Marker(rf"(?:\b(?:throughout|(?:for )?(?:all|most|much|the whole) of) |(?<=\bspent )){THE}", "at"),
        Marker(r"(?:^|(?<=[.,!] )|(?<=but )|(?<=and ))come ", "since", "future"),
        Marker("自从|从|自", "since"),
        Marker("在|于", "at", clear=False),
    ),
    suffixes=(Marker(r" onwards?\b| on(?=[,.]|$| i\b| we\b)|起|开始", "since"),),
    not_after=re.compile(r"\b(?:every|each|per|every other|version|v|port|build|room|no\.|black|cyber) $"),
    not_before=re.compile(rf"'s\b| {any_of(COUNTED.split() + NOT_DATES.split())}\b"),
    future=re.compile(r"(?:\bwill|'ll|\bgonna|\b(?:am|is|are|'m|'re) \w+ing|\bplan(?:ning)? to)\b[^.,;!?]*$"),
)
rule = ENGLISH.rule


def _number(words: str) -> float:
    if words[0].isdigit():
        return float(words.rstrip("stndrh"))
    return sum(ONES.get(word) or TENS.get(word) or ORDINALS[word] for word in re.split("[- ]", words))


def _amount(match: re.Match[str]) -> Amount:
    unit = UNITS[match["unit"]]
    if match["vague"]:
        count, slack = VAGUE[match["vague"]]
        return Amount(count, unit, slack)
    number = 0.5 if match["half"] else _number(match["count"] or "one")
    if match["months"] and unit == "year":
        return Amount(12 * number + _number(match["months"]), "month")
    return Amount(number + 0.5 * bool(match["plus"] or match["and_half"]), unit)


@rule(rf"\b{THE}(?P<name>{any_of(NAMED_DAYS)})(?: (?:morning|afternoon|evening|night))?\b")
def _named_day(match: re.Match[str], moment: Moment) -> Piece:
    return relative(moment.now, "day", NAMED_DAYS[match["name"]])


@rule(
    r"(?:(?<=from )|(?<=between )|(?<=as of )|(?<=starting )|(?<=until )|(?<=till )"
    r"|(?<=\d to )|(?<=\d-))(?:now|present)\b"
)
def _now(match: re.Match[str], moment: Moment) -> Piece:
    return relative(moment.now, "day", 0)


@rule(r"\bthe other (?:day|night)\b")
def _the_other_day(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(days=Amount(3, "day", 2).away(moment.now, -1))


@rule(rf"(?<!\bmy )(?<!\bher )(?<!\bhis )(?<!\bour )\b(?P<way>{any_of(DIRECTIONS)}) {UNIT}\b(?! of\b)")
def _relative_unit(match: re.Match[str], moment: Moment) -> Piece | None:
    unit = UNITS[match["unit"]]
    if unit in ("minute", "hour", "day"):
        return None
    shift = {"last": -1, "this": 0, "next": 1}[DIRECTIONS[match["way"]]]
    if unit == "weekend" and moment.now.weekday() < 5:
        shift -= (match["way"] == "this" and moment.tense == "past") or "coming" in match["way"]
    return relative(moment.now, unit, shift)


@rule(rf"\b{THE}{UNIT} (?:(?P<back>before last)|after (?:the )?next)\b")
def _two_away(match: re.Match[str], moment: Moment) -> Piece:
    return relative(moment.now, UNITS[match["unit"]], -2 if match["back"] else 2)


@rule(r"\b(?P<side>earlier|later|(?:the )?rest of) (?:this|in the|the) (?P<unit>week|month|quarter|year)\b")
def _either_side_of_today(match: re.Match[str], moment: Moment) -> Piece:
    today = moment.now.date()
    whole = unit_around(today, UNITS[match["unit"]])
    side = replace(whole, end=today + DAY) if match["side"] == "earlier" else replace(whole, start=today)
    return Piece(days=side)


@rule(rf"{AMOUNT} (?P<side>from|after|before) (?P<name>today|tomorrow|yesterday)\b")
def _away_from_a_day(match: re.Match[str], moment: Moment) -> Piece:
    origin = moment.now + NAMED_DAYS[match["name"]] * DAY
    return Piece(days=_amount(match).away(origin, -1 if match["side"] == "before" else 1))


@rule(r"\bthe weekend\b(?! of\b)")
def _the_weekend(match: re.Match[str], moment: Moment) -> Piece:
    over = moment.tense != "future" and moment.now.weekday() < 5
    return Piece(days=relative(moment.now, "weekend", -over).days, doubt=Doubt.NEEDS_PREPOSITION)


@rule(rf"\b{THE}(?P<part>{any_of(PARTS)}) of {THE}(?P<unit>week|month|quarter|year)\b(?! \d)")
def _part_of_this(match: re.Match[str], moment: Moment) -> Piece | None:
    unit, part = UNITS[match["unit"]], Piece(part=PARTS[match["part"]])
    piece = relative(moment.now, unit, 0).joined(part)
    if piece and moment.tense == "past" and piece.place(moment.now.date(), None).start > moment.now.date():
        return relative(moment.now, unit, -1).joined(part)
    return piece


@rule(rf"\b{THE}(?P<day>{ORDINAL}) of the month\b")
def _day_of_the_month(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(day=int(_number(match["day"])))


@rule(r"\b(?:the )?(?P<unit>year|month|quarter)[ -]end\b")
@rule(r"\bend of (?P<unit>year|month|quarter)\b")
def _end_of_this(match: re.Match[str], moment: Moment) -> Piece | None:
    piece = relative(moment.now, UNITS[match["unit"]], 0).joined(Piece(part="late"))
    return piece and replace(piece, doubt=Doubt.NEEDS_PREPOSITION)


@rule(r"\b(?:(?P<ahead>in a fortnight)|a fortnight (?:ago|back))\b")
def _a_fortnight_away(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(days=Amount(2, "week").away(moment.now, 1 if match["ahead"] else -1))


@rule(rf"{AMOUNT} (?:ago|back)\b")
def _ago(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(days=_amount(match).away(moment.now, -1))


@rule(rf"\bin {AMOUNT}(?:'? time| from (?:now|today))?")
@rule(rf"{AMOUNT} from now\b")
def _ahead(match: re.Match[str], moment: Moment) -> Piece | Amount:
    if NOT_DONE_YET.search(match.string, max(0, match.start() - 60), match.start()):
        return _amount(match)
    if moment.tense == "past" and "from" not in match[0]:
        raise ValueError('"did it in two weeks" names no date')
    return Piece(days=_amount(match).away(moment.now, 1))


@rule(rf"(?<!for the )\b(?:(?P<back>past|last|previous)|next|coming) {AMOUNT}")
def _stretch(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(days=_amount(match).stretch(moment.now, -1 if match["back"] else 1))


@rule(rf"(?P<lasting>\bfor )?\bthe (?:past|last(?! day| night)) {UNIT}\b(?! of\b)")
def _past_unit(match: re.Match[str], moment: Moment) -> Piece | Amount:
    amount = Amount(1, UNITS[match["unit"]])
    if amount.unit == "weekend":
        return relative(moment.now, "weekend", -1)
    return amount if match["lasting"] else Piece(days=amount.stretch(moment.now, -1))


@rule(
    r"(?P<lasting>\bfor (?:the (?:past |last )?)?|(?<=been )|(?<=here ))?"
    rf"{AMOUNT}(?P<now> now\b| already\b| so far\b)?"
)
def _duration(match: re.Match[str], moment: Moment) -> Amount | None:
    other_sense = re.compile(
        r"[ -](?:old|later|earlier|before(?! that| then)|after(?! that)"
        r"|hence|off|early|late|a \w+|per|each)\b"
    )
    if other_sense.match(match.string, match.end()) or match.string.endswith(
        ("within ", "other "), 0, match.start()
    ):
        return None
    lone = (
        match["one"]
        or match[0] in ("one day", "some day")
        or match["unit"] in ("night", "quarter", "weekend", "min", "mo")
    )
    return None if lone and match["lasting"] is None and not match["now"] else _amount(match)


@rule(rf"\b(?P<way>{any_of(DIRECTIONS)})(?= )")
def _direction(match: re.Match[str], moment: Moment) -> Piece | None:
    if match["way"] == "this" and re.match(r" may [a-z]", match.string[match.end() : match.end() + 6]):
        return None
    return Piece(direction=DIRECTIONS[match["way"]], doubt=Doubt.NEEDS_COMPANY)


@rule(r"\b(?:the )?(?:(?P<part>early|mid|late)\b|(?P<noun>beginning|start|middle|end) of\b)")
def _part(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(part=PARTS[match["part"] or match["noun"]], doubt=Doubt.NEEDS_COMPANY)


@rule(rf"\b{THE}(?P<nth>{ORDINAL}|last) (?:week|(?P<weekday>{any_of(WEEKDAYS)}))(?= of | in )")
def _nth(match: re.Match[str], moment: Moment) -> Piece | None:
    if (
        match["nth"] == "last"
        and not match[0].startswith("the")
        and not match.string.startswith(" of", match.end())
    ):
        return None  # "last week in Paris"
    nth = -1 if match["nth"] == "last" else int(_number(match["nth"]))
    return Piece(nth=nth, weekday=WEEKDAYS.get(match["weekday"]), doubt=Doubt.NEEDS_COMPANY)


@rule(rf"\b(?P<name>{any_of(WEEKDAYS)})(?: (?:morning|afternoon|evening|night))?\b")
def _weekday(match: re.Match[str], moment: Moment) -> Piece | None:
    name = match["name"]
    if name in ("sun", "sat", "wed") and not match.string.endswith(
        ("last ", "next ", "this ", "on ", "since ", "until "), 0, match.start()
    ):
        return None
    return Piece(
        weekday=WEEKDAYS[name], doubt=Doubt.NONE if name.endswith("day") else Doubt.NEEDS_PREPOSITION
    )


@rule(rf"\b{MONTH}\b")
def _month(match: re.Match[str], moment: Moment) -> Piece:
    doubt = Doubt.NEEDS_CLEAR_PREPOSITION if match["month"] in ALSO_NAMES else Doubt.NEEDS_PREPOSITION
    return Piece(month=MONTHS[match["month"]], doubt=doubt)


@rule(rf"\b{MONTH}(?:\.? ?|[-/]| the ){DAY_NUMBER}(?![\w%]|[.:]\d| {any_of(COUNTED.split())}\b)")
@rule(rf"{OPEN}{THE}{DAY_NUMBER}(?: of |\.? |-)?{MONTH}\b(?:\.(?= \d))?(?! (?:be|not|have)\b)")
def _month_and_day(match: re.Match[str], moment: Moment) -> Piece | None:
    if match["month"] == "may" and match["day"].isalpha() and " of " not in match[0]:
        return None  # "you may first ..."
    day = int(_number(match["day"]))
    return Piece(month=MONTHS[match["month"]], day=day) if 1 <= day <= 31 else None


@rule(
    r"\bthe (?P<day>\d\d?(?:st|nd|rd|th))\b"
    r"(?= of (?:this|last|next) month|(?! [a-z])"
    r"| (?:i|we|and|to|at|so|with|for|in|but|because|when|then|after|he|she|they|if)\b)"
)
@rule(rf"{OPEN}{DAY_NUMBER}(?= (?:of )?(?:this|last|next) month)(?<=[a-z]{{2}})(?<!first)(?<!second)")
def _day_of_month(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(day=int(_number(match["day"])), doubt=Doubt.NEEDS_PREPOSITION)


@rule(rf"\b(?P<name>{any_of(SEASONS)})\b")
def _season(match: re.Match[str], moment: Moment) -> Piece | None:
    written_in = match["name"] == "spring" and match.string.endswith(
        ("written in ", "built in "), 0, match.start()
    )
    piece = Piece(yearly=every_year(SEASONS[match["name"]], 3), doubt=Doubt.NEEDS_CLEAR_PREPOSITION)
    if match.string.endswith("the ", 0, match.start()) and match["name"] != "fall":
        return Piece(yearly=piece.yearly, doubt=Doubt.NEEDS_PREPOSITION)
    return None if written_in else piece


@rule(rf"\b(?P<name>{any_of(HOLIDAYS)})(?![\w'])")
def _holiday(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(yearly=HOLIDAYS[match["name"]], doubt=Doubt.NEEDS_PREPOSITION)


@rule(rf"{OPEN}(?P<size>[qh])(?P<nth>[1-4])\b")
@rule(rf"\b{THE}(?P<nth>first|second|third|fourth|1st|2nd|3rd|4th) (?P<size>quarter|half)\b")
def _quarter(match: re.Match[str], moment: Moment) -> Piece:
    size = 3 if match["size"][0] == "q" else 6
    doubt = {"q": Doubt.NONE, "quarter": Doubt.NEEDS_PREPOSITION}.get(match["size"], Doubt.NEEDS_COMPANY)
    return Piece(yearly=every_year(size * int(_number(match["nth"]) - 1) + 1, size), doubt=doubt)


@rule(rf"(?:\bthe year )?{OPEN}(?P<year>{YEAR}){CLOSE}(?!-\d\d?\b|-[a-z])")
@rule(rf"(?<![\w'])'(?P<year>\d\d){CLOSE}(?!')")
def _year(match: re.Match[str], moment: Moment) -> Piece:
    year = full_year(int(match["year"]), moment.now.date())
    return Piece(year=year, doubt=Doubt.NEEDS_CLEAR_PREPOSITION)


@rule(rf"\b(?:(?P<century>nineteen|twenty) (?:oh )?|two thousand (?:and )?)(?P<rest>{NUMBER})\b")
def _spoken_year(match: re.Match[str], moment: Moment) -> Piece | None:
    rest = int(_number(match["rest"]))
    if match["century"] and rest < 10 and " oh " not in match[0]:
        return None  # "twenty two"
    century = 1900 if match["century"] == "nineteen" else 2000
    return Piece(year=century + rest, doubt=Doubt.NEEDS_CLEAR_PREPOSITION)


@rule(rf"{OPEN}(?P<year>{YEAR})(?=-(?P<end>\d\d){CLOSE}(?!-))")
@rule(rf"(?<=\b(?P<year>{YEAR})-)(?P<end>\d\d){CLOSE}(?!-)")
@rule(rf"(?<=\b(?P<year>{YEAR}) to )(?P<end>\d\d){CLOSE}{NO_DAY_OR_COUNT}")
@rule(rf"(?<=\b(?P<year>{YEAR}) till )(?P<end>\d\d){CLOSE}{NO_DAY_OR_COUNT}")
@rule(rf"(?<=\b(?P<year>{YEAR}) until )(?P<end>\d\d){CLOSE}{NO_DAY_OR_COUNT}")
def _short_year_range(match: re.Match[str], moment: Moment) -> Piece | None:
    """Either end of "2015-18", or the second of "1996 to 98"."""
    first = int(match["year"])
    last = first + (int(match["end"]) - first) % 100
    if (
        match.string[match.start() - 1] == " "
        and len(match[0]) == 2
        and not 0 < last - first <= LONGEST_SHORT_RANGE
    ):
        return None  # "up from 2019 to 12"
    return Piece(year=first if len(match[0]) == 4 else last, doubt=Doubt.NEEDS_CLEAR_PREPOSITION)


@rule(
    rf"(?:(?<=the )|(?<=early )|(?<=mid[ -])|(?<=late ))"
    rf"(?:'?(?P<digits>(?:19|20)?\d0)'?s|{any_of(DECADES)})\b"
)
def _decade(match: re.Match[str], moment: Moment) -> Piece | None:
    if re.search(
        r"\b(?:my|his|her|their|your|our) \w+.$", match.string[max(0, match.start() - 12) : match.start()]
    ):
        return None  # an age
    year = full_year(int(match["digits"] or 10 * DECADES[match[0]]), moment.now.date())
    year -= 100 * (year > moment.now.year and len(match["digits"] or "") < 4)
    return Piece(days=unit_around(date(year, 1, 1), "decade"))


@rule(rf"{OPEN}(?P<year>{YEAR})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:t[\d:.]{{5,15}}z?)?(?![\w]|\.\d)")
@rule(rf"{OPEN}(?P<month>\d\d?)([-/.])(?P<day>\d\d?)\2(?P<year>{YEAR}|(?<=/)\d\d){CLOSE}")
def _numeric_date(match: re.Match[str], moment: Moment) -> Piece:
    month, day = int(match["month"]), int(match["day"])
    if match.start("year") > match.start("day") and (month > 12 or match[2] == "."):
        month, day = day, month
    found = date(full_year(int(match["year"]), moment.now.date()), month, day)
    return Piece(year=found.year, month=month, day=day)


@rule(rf"{OPEN}(?P<year>{YEAR})[-/](?P<month>0[1-9]|1[0-2]){CLOSE}(?!-)")
@rule(rf"{OPEN}(?P<month>0?[1-9]|1[0-2])/(?P<year>{YEAR}){CLOSE}")
def _numeric_month(match: re.Match[str], moment: Moment) -> Piece:
    return Piece(year=int(match["year"]), month=int(match["month"]), doubt=Doubt.NEEDS_PREPOSITION)


@rule(rf"{OPEN}(?P<month>\d\d?)/(?P<day>\d\d?){CLOSE}(?! of\b)")
def _numeric_day(match: re.Match[str], moment: Moment) -> Piece | None:
    month, day = int(match["month"]), int(match["day"])
    if month > 12:
        month, day = day, month
    if match[0] in ("24/7", "1/2", "1/3", "2/3", "1/4", "3/4") or not (month and day):
        return None
    return Piece(month=month, day=day, doubt=Doubt.NEEDS_PREPOSITION)


@rule(rf"{OPEN}(?P<day>\d\d?)(?:st|nd|rd|th)?{CLOSE}")
def _range_day(match: re.Match[str], moment: Moment) -> Piece | None:
    return Piece(day=int(match["day"]), doubt=Doubt.NEEDS_RANGE) if 1 <= int(match["day"]) <= 31 else None
