"""Questions in plain language. Start at `asker`.

`question` parses one, by the patterns in `wordings/`. `dispatch` picks the module that answers it from the
facts. Failing that, `event_dates` dates an event from messages, and `reading` or, with an LLM,
`generation` takes the answer from them.
"""

from graphmem.queries.ask.values import Answer, Understanding

__all__ = ["Answer", "Understanding"]
