"""Compare date readers on the specs of microsoft/Recognizers-Text (MIT), which are not shipped here.

    python benchmarks/dates.py FOLDER

FOLDER holds english_DateParser.json, english_DatePeriodParser.json and their chinese_ counterparts.
The other libraries are scored where they are installed: dateparser, recognizers-text-date-time, jionlp.
A case is right if the first date found has the spec's past reading, each end within a day, since the
specs give some ends inclusive and some exclusive. A single day must be exact.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

DAY = timedelta(days=1)
Period = tuple[date, date]
Reader = Callable[[str, datetime, str], Period | None]

CHAT_NOW = datetime(2024, 6, 19, 12)
# Model-written. The first day of the period that each names, or None where there is no date.
CHAT = {
    "english": {
        "we met last spring": "2024-03-01",
        "I've been here since 2019": "2019-01-01",
        "lived there for five years": "2019-01-01",
        "I quit three months ago": "2024-03-01",
        "saw her last fri": "2024-06-14",
        "got the dog at christmas 2015": "2015-12-25",
        "back in '19": "2019-01-01",
        "at Acme 2015-18": "2015-01-01",
        "went hiking this past weekend": "2024-06-15",
        "we have 2000 users": None,
        "we're on version 3.11.2": None,
        "April may come": None,
    },
    "chinese": {
        "我去年三月搬家了": "2023-03-01",
        "上周五见的": "2024-06-14",
        "前年夏天去的": "2022-06-01",
        "我19年毕业": "2019-01-01",
        "两个月前离职了": "2024-04-01",
        "住了三年了": "2021-01-01",
        "十分感谢": None,
        "坐3号线": None,
    },
}


def graphmem_reader() -> Reader:
    from graphmem.dates import find_times

    def read(text: str, now: datetime, language: str) -> Period | None:
        for phrase in find_times(text, now=now.replace(tzinfo=UTC), tense="past"):
            first, last = phrase.start or phrase.end, phrase.end or phrase.start
            return first.start.date(), last.end.date()
        return None

    return read


def dateparser_reader() -> Reader:
    from dateparser.search import search_dates

    def read(text: str, now: datetime, language: str) -> Period | None:
        settings = {"RELATIVE_BASE": now, "PREFER_DATES_FROM": "past", "PREFER_DAY_OF_MONTH": "first"}
        found = search_dates(text, languages=["en" if language == "english" else "zh"], settings=settings)
        return (found[0][1].date(), found[-1][1].date() + DAY) if found else None

    return read


def recognizers_reader() -> Reader:
    from recognizers_date_time import DateTimeRecognizer

    models = {
        language: DateTimeRecognizer(culture).get_datetime_model()
        for language, culture in (("english", "en-us"), ("chinese", "zh-cn"))
    }

    def read(text: str, now: datetime, language: str) -> Period | None:
        for found in models[language].parse(text, now):
            value = found.resolution["values"][0]
            start = date.fromisoformat((value.get("start") or value.get("value") or value["end"])[:10])
            return start, date.fromisoformat(value["end"][:10]) if "end" in value else start + DAY
        return None

    return read


def jionlp_reader() -> Reader:
    import jionlp

    def read(text: str, now: datetime, language: str) -> Period | None:
        for found in jionlp.ner.extract_time(text, time_base=now):
            first, last = (date.fromisoformat(end[:10]) for end in found["detail"]["time"])
            return first, last + DAY
        return None

    return read


def specs(folder: Path, language: str) -> Iterator[tuple[str, datetime, Period]]:
    for kind in ("Date", "DatePeriod"):
        for case in json.loads((folder / f"{language}_{kind}Parser.json").read_text(encoding="utf-8-sig")):
            try:
                gold = case["Results"][0]["Value"]["PastResolution"]
                now = datetime.fromisoformat(case["Context"]["ReferenceDateTime"][:19])
                start = date.fromisoformat(gold.get("date") or gold["startDate"])
                end = start + DAY if "date" in gold else date.fromisoformat(gold["endDate"])
            except (LookupError, ValueError):
                continue
            if start.year > 1:  # the specs write a date that does not exist as year 1
                yield case["Input"], now, (start, end)


def attempt(read: Reader, text: str, now: datetime, language: str) -> Period | None:
    try:
        return read(text, now, language)
    except Exception:  # a library that raises, or gives no date, has found none
        return None


def agrees(found: Period | None, gold: Period) -> bool:
    if found is None or gold[1] - gold[0] == DAY:
        return found == gold
    return all(abs(mine - theirs) <= DAY for mine, theirs in zip(found, gold, strict=True))


def score(read: Reader, folder: Path, language: str, show_misses: bool) -> str:
    cases = list(specs(folder, language))
    began = time.process_time()
    found = [attempt(read, text, now, language) for text, now, _ in cases]
    each = (time.process_time() - began) / len(cases) * 1000
    misses = [(case, got) for case, got in zip(cases, found, strict=True) if not agrees(got, case[2])]
    if show_misses:
        for (text, now, gold), got in misses:
            print(f"  {text} @{now:%F}: {gold[0]} {gold[1]}, found", *(got or ["nothing"]))
    chat = 0
    for text, first in CHAT[language].items():
        got = attempt(read, text, CHAT_NOW, language)
        chat += (got and got[0].isoformat()) == first
    return f"specs {len(cases) - len(misses)}/{len(cases)}, chat {chat}/{len(CHAT[language])}, {each:.2f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list graphmem's")
    args = parser.parse_args()
    for load in (graphmem_reader, dateparser_reader, recognizers_reader, jionlp_reader):
        name = load.__name__.removesuffix("_reader")
        try:
            read = load()
        except ImportError as error:
            print(f"{name}: not scored ({error})")
            continue
        for language in CHAT:
            print(name, language, score(read, args.folder, language, args.misses and name == "graphmem"))


if __name__ == "__main__":
    main()
