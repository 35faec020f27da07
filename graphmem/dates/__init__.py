"""Dates in English and Chinese prose, as periods with a precision."""

from graphmem.dates.phrases import TimePhrase, find_times

__all__ = ["TimePhrase", "find_times"]
