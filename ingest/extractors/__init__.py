"""Extractors turn messages into statements. None of them decides what is superseded."""
