"""Time search and context in one large scope.

    python benchmarks/search_speed.py URL [--messages 100000] [--facts 50000]

To save half an hour of extraction, the scope is filled directly: each message joins three of 6,000 generated
sentences, whose vectors it takes. The writes that are timed against go through `Memory.add`.
"""

import argparse
import random
import resource
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from graphmem import Memory
from graphmem.embedding import pack
from graphmem.ingest.indexing import Indexer
from graphmem.names import entity_id
from graphmem.queries.search.cache import CACHE
from graphmem.records import FactRow, MessageRow, Vector
from graphmem.stores.base import Store

START = datetime(2022, 1, 1, tzinfo=UTC)
RELATIONS = ["works_at", "lives_in", "likes", "uses", "owns"]
CASES = [
    line.split("\t") for line in Path(__file__).with_name("paraphrases.tsv").read_text("utf-8").splitlines()
]
WORDS = [word for language, text, _ in CASES if language == "en" for word in text.split()]
QUERIES = [query for language, _, query in CASES if language == "en"]
chance = random.Random(0)


def sentence() -> str:
    return " ".join([*chance.choices(WORDS, k=8), f"item{int(chance.paretovariate(0.4)) % 50_000}"]) + "."


def fill(store: Store, scope: str, messages: int, facts: int) -> None:
    indexer = Indexer("local")
    sentences = [sentence() for _ in range(6000)]
    rows = np.array([matrix[0] for matrix in indexer.embedder.embed(sentences)])

    def write_batch(writer, numbers: range) -> None:
        records, vectors = [], []
        for n in numbers:
            picks, said = chance.sample(range(len(sentences)), 3), START + timedelta(minutes=10 * n)
            text = " ".join(sentences[pick] for pick in picks)
            if n < messages:
                records.append(
                    MessageRow(f"m{n}", text, f"p{n % 2}", "user", said, f"s{n // 30}", n + 1, said)
                )
                vectors.append(Vector("message", f"m{n}", pack(np.vstack([rows[picks].sum(0), rows[picks]]))))
            if n < facts:
                subject, thing = f"Person{n // 5}", " ".join(text.split()[:2])
                edge = entity_id(subject), RELATIONS[n % 5], f"={n}"
                records.append(FactRow(f"f{n}", *edge, subject, thing, "open", START, valid_from=START))
                vectors.append(Vector("fact", f"f{n}", pack(rows[picks].sum(0, keepdims=True))))
        writer.put(records)
        indexer.store(writer, vectors)
        writer.head().messages = min(numbers.stop, messages)

    for first in range(0, max(messages, facts), 2000):
        store.write(scope, lambda writer, first=first: write_batch(writer, range(first, first + 2000)))


def report(label: str, call: Callable[[str], object], before: Callable[[], object] = lambda: None) -> None:
    took = []
    for query in QUERIES * 2:
        before()
        began = time.perf_counter()
        call(query)
        took.append(1000 * (time.perf_counter() - began))
    print(f"{label}: median {np.median(took):.1f} ms, p95 {np.percentile(took, 95):.1f} ms", flush=True)


def measure(memory: Memory) -> None:
    def write() -> None:
        memory.add([{"speaker": "p0", "text": f"I like item{chance.randrange(9999)}."}], session="new")

    began = time.perf_counter()
    memory.context("first")
    print(f"first query: {time.perf_counter() - began:.1f} s; index {CACHE.bytes / 2**20:.0f} MB")
    report("messages", lambda query: memory.search(query, kind="message"))
    report("messages, with a date", lambda query: memory.search(f"{query} in March 2023", kind="message"))
    report("facts", lambda query: memory.search(f"Person{chance.randrange(9999)} {query}", kind="fact"))
    report("all kinds", memory.search)
    report("context", memory.context)
    report("all kinds, after a write", memory.search, write)
    report("context, after a write", memory.context, write)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--facts", type=int, default=50_000)
    args = parser.parse_args()
    scope = f"speed-{secrets.token_hex(4)}"
    with Memory(args.url, scope=scope) as memory:
        try:
            fill(memory._store, scope, args.messages, args.facts)
            measure(memory)
        finally:
            memory._store.drop(scope)


if __name__ == "__main__":
    main()
