"""Questions in plain language.

`question` takes one apart, by the patterns in `wordings/`. `states`, `transitions`, `network` and `mentions`
answer it from the graph, `dating` from messages and `generation` with an LLM. `asker` chooses between them.
"""

from graphmem.queries.ask.values import Answer, Understanding

__all__ = ["Answer", "Understanding"]
