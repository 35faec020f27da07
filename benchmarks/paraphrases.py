"""How often search finds a message from a query in other words, in English and Chinese.

    python benchmarks/paraphrases.py [EMBEDDER ...]

paraphrases.tsv holds model-written cases: a language, a message and a query. A language's messages are stored
in one scope, five to a session, so every message has unrelated neighbours to be confused with.
"""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from graphmem import Memory

START = datetime(2024, 1, 1, tzinfo=UTC)


def score(embedder: str, cases: list[list[str]]) -> str:
    with Memory("memory://", embedder=embedder) as memory:
        for number, (text, _) in enumerate(cases):
            time = START + timedelta(days=number // 5, minutes=number)
            message = {"id": str(number), "text": text, "time": time}
            memory.add([message], session=str(number // 5))
        found = [[hit.id for hit in memory.search(query, kind="message")] for _, query in cases]
    first, five = (sum(str(number) in ids[:k] for number, ids in enumerate(found)) for k in (1, 5))
    return f"first {first}/{len(cases)}, in the first five {five}/{len(cases)}"


def main() -> None:
    rows = [line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()]
    for embedder in sys.argv[1:] or ["none", "local", "multilingual"]:
        for language in ("en", "zh"):
            print(embedder, language, score(embedder, [row[1:] for row in rows if row[0] == language]))


if __name__ == "__main__":
    main()
