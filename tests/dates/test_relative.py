from datetime import datetime, timedelta, timezone

import pytest

from graphmem.dates import find_times
from graphmem.dates.relative import count_from, is_counted

ZONE = timezone(timedelta(hours=8))
NOW = datetime(2024, 6, 19, 1, 30, tzinfo=ZONE)

# words | the other event's date | first day | last day | precision
CASES = """
two months after the wedding | in June 2019 | 2019-08-01 | 2019-08-31 | month
two months after the wedding | in 2019 | 2019-03-01 | 2020-02-29 | year
about two years later | on 3 June 2019 | 2021-01-01 | 2021-12-31 | year
a year after that | from 2015 to 2018 | 2019-01-01 | 2019-12-31 | year
a year before | from 2015 to 2018 | 2014-01-01 | 2014-12-31 | year
the day after | on 3 June 2019 | 2019-06-04 | 2019-06-04 | day
the following spring | in June 2019 | 2020-03-01 | 2020-05-31 | season
in March the following year | in 2019 | 2020-03-01 | 2020-03-31 | month
that same year | in June 2019 | 2019-01-01 | 2019-12-31 | year
that summer | in 2019 | 2019-06-01 | 2019-08-31 | season
that December | in 2019 | 2019-12-01 | 2019-12-31 | month
婚后两个月 | 2019年6月 | 2019-08-01 | 2019-08-31 | month
毕业前半年 | 2019年7月 | 2019-01-01 | 2019-01-31 | month
三年之后 | 2019年 | 2022-01-01 | 2022-12-31 | year
第二年春天 | 2019年 | 2020-03-01 | 2020-05-31 | season
同年9月 | 2019年6月 | 2019-09-01 | 2019-09-30 | month
"""


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_counts_from_another_event(case):
    words, date, *expected = case.split(" | ")
    (event,) = find_times(date, now=NOW)
    window = count_from(words, event.start, event.end, now=NOW)
    days = [
        moment.astimezone(ZONE).date().isoformat()
        for moment in (window.start, window.end - timedelta(hours=1))
    ]
    assert [*days, window.precision] == expected


@pytest.mark.parametrize(
    "words", ["last year", "two months ago", "for two years", "the week after next", "两年前"]
)
def test_what_counts_from_now_needs_no_event(words):
    assert not is_counted(words)
