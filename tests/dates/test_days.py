from datetime import UTC, datetime

import pytest

from graphmem.dates import find_times


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("we moved a fortnight ago", "2024-05-27"),
        ("she began on the first of the month", "2024-06-01"),
        ("I met them on the 15th with Bo", "2024-05-15"),
    ],
)
def test_a_day_is_read(text, day):
    (phrase,) = find_times(text, now=datetime(2024, 6, 10, tzinfo=UTC), tense="past")
    assert phrase.start.start <= datetime.fromisoformat(day).replace(tzinfo=UTC) < phrase.start.end
