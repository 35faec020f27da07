"""The facade. Each module here adds one family of methods, and each method only delegates."""

from graphmem.memory.custody import Custody
from graphmem.memory.exploring import Exploring
from graphmem.memory.importing import Importing
from graphmem.memory.reading import Reading
from graphmem.memory.recall import Recall
from graphmem.memory.repairing import Repairing
from graphmem.memory.standing import Standing
from graphmem.memory.upkeep import Upkeep
from graphmem.memory.writing import Writing


class Memory(Writing, Importing, Reading, Exploring, Recall, Standing, Repairing, Custody, Upkeep):
    """One scope of a store. Safe to share between threads.

    `url` is a SQLite file's path, `neo4j://…`, `bolt://…` or `memory://`; by default `GRAPHMEM_URL`, else
    a file in the user's data folder. `llm` is a LiteLLM model, without which extraction is local.
    `ontology` is a file of further relations, `daily_tokens` the scope's LLM budget, and `claims_from`
    names assistants whose messages make claims.
    """
