"""Questions in plain language.

`question` takes one apart, by the patterns in `wordings/`. `routes` picks the module that answers it from the
graph; `dating` answers from messages, with `rivals` to refuse a look-alike, and `generation` with an LLM.
`asker` chooses between the three.
"""

from graphmem.queries.ask.values import Answer, Understanding

__all__ = ["Answer", "Understanding"]
