"""Holidays that name a date. Each language gives them its own words."""

from datetime import date

from dateutil.easter import easter as easter_sunday

from graphmem.dates.calendar import DAY, Days, Yearly, months, nth_weekday, one_day

# The month and day of each lunar festival, twenty years to a line.
FIRST_LUNAR_YEAR = 1980
SPRING_FESTIVAL = """
    0216 0205 0125 0213 0202 0220 0209 0129 0217 0206 0127 0215 0204 0123 0210 0131 0219 0207 0128 0216
    0205 0124 0212 0201 0122 0209 0129 0218 0207 0126 0214 0203 0123 0210 0131 0219 0208 0128 0216 0205
    0125 0212 0201 0122 0210 0129 0217 0206 0126 0213 0203 0123 0211 0131 0219 0208 0128 0215 0204 0124
    0212 0201 0122 0210 0130 0217 0206 0126 0214 0202 0123 0211 0201 0219 0208 0128 0215 0204 0124 0212
"""
DRAGON_BOAT = """
    0617 0606 0625 0615 0604 0622 0611 0531 0618 0608 0528 0616 0605 0624 0613 0602 0620 0609 0530 0618
    0606 0625 0615 0604 0622 0611 0531 0619 0608 0528 0616 0606 0623 0612 0602 0620 0609 0530 0618 0607
    0625 0614 0603 0622 0610 0531 0619 0609 0528 0616 0605 0624 0612 0601 0620 0610 0530 0618 0607 0527
    0614 0603 0622 0611 0531 0619 0608 0529 0615 0604 0623 0613 0601 0620 0610 0530 0617 0606 0625 0614
"""
MID_AUTUMN = """
    0923 0912 1001 0921 0910 0929 0918 1007 0925 0914 1003 0922 0911 0930 0920 0909 0927 0916 1005 0924
    0912 1001 0921 0911 0928 0918 1006 0925 0914 1003 0922 0912 0930 0919 0908 0927 0915 1004 0924 0913
    1001 0921 0910 0929 0917 1006 0925 0915 1003 0922 0912 1001 0919 0908 0927 0916 1004 0924 0913 1002
    0920 0910 0928 0917 1005 0925 0915 1004 0922 0911 0930 0919 0907 0926 0916 1005 0924 0913 1002 0921
"""


def fixed(month: int, day: int, length: int = 1) -> Yearly:
    return lambda year: _lasting(date(year, month, day), length)


def lunar(table: str, shift: int = 0, length: int = 1) -> Yearly:
    days = dict(enumerate(table.split(), FIRST_LUNAR_YEAR))
    return lambda year: _lasting(date(year, int(days[year][:2]), int(days[year][2:])) + shift * DAY, length)


def easter(year: int) -> Days:
    return one_day(easter_sunday(year))


def thanksgiving(year: int) -> Days:
    return one_day(nth_weekday(months(year, 11), 3, 4))


def _lasting(first: date, length: int) -> Days:
    return Days(first, first + length * DAY, "day" if length == 1 else "week")
