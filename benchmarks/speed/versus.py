"""Fact search against Graphiti's, on one Neo4j server, with the same facts and the same vectors."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from benchmarks.speed.bench import Bench, DataSet, say
from benchmarks.speed.chat import name
from benchmarks.speed.figures import Figure, Times, milliseconds
from benchmarks.speed.loading import Stated, load
from graphmem import Memory
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.model.records import Vector
from graphmem.model.sentences import fact_sentence
from graphmem.providers.embedding import get_embedder, pack
from tests.support.neo4j_server import PASSWORD

GRAPHITI = ["graphiti-core==0.31.2", "httpx"]  # it imports httpx without requiring it
TARGETS = {1000: 2, 50_000: 10}
# For each relation: a question in the fact's words, one in other words, and one from the object's side.
QUESTIONS = {
    "lives_in": ("Where does {s} live?", "Which town is home to {s}?", "Who lives in {o}?"),
    "works_at": ("Where does {s} work?", "Who is {s}'s employer?", "Who is employed by {o}?"),
    "studies_at": ("Where does {s} study?", "Which school does {s} attend?", "Who is a student at {o}?"),
    "likes": ("What does {s} like?", "What is {s} fond of?", "Who enjoys {o}?"),
    "owns": ("What does {s} own?", "What belongs to {s}?", "Who owns {o}?"),
}
RELATIONS = list(QUESTIONS)
SHARERS = 4
"""So many people share each object."""


class Question(NamedTuple):
    text: str
    answers: set[tuple[str, str]]
    """Subjects and objects."""


def fact(number: int) -> Stated:
    """A hundred first names and a hundred surnames make 10,000 people, with five facts each."""
    person, place = divmod(number, len(RELATIONS))
    first, last = person % 100, (person + person // 100) % 100
    thing = name(1000 + person // SHARERS * len(RELATIONS) + place)
    return Stated(f"{name(first)} {name(100 + last)}", RELATIONS[place], thing, 2020)


def question(chance: random.Random, size: int) -> Question:
    number, wording = chance.randrange(size), chance.randrange(3)
    asked = fact(number)
    reach = SHARERS * len(RELATIONS)
    near = map(fact, range(max(number - reach, 0), min(number + reach, size)))
    answers = [one for one in near if one.object == asked.object] if wording == 2 else [asked]
    text = QUESTIONS[asked.relation][wording].format(s=asked.subject, o=asked.object)
    return Question(text, {(one.subject, one.object) for one in answers})


class Graphiti:
    """graphiti_side.py, in its own environment."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def __call__(self, command: str, **arguments: object) -> Any:
        print(json.dumps([command, arguments]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline() or sys.exit("Graphiti's process failed"))


@contextmanager
def graphiti(bench: Bench, url: str) -> Iterator[Graphiti]:
    with subprocess.Popen(
        [bench.graphiti or _install(bench.cache / "graphiti"), Path(__file__).with_name("graphiti_side.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "GRAPHITI_TELEMETRY_ENABLED": "false", "PYTHONSAFEPATH": "1"},
    ) as process:
        side = Graphiti(process)
        say(f"graphiti-core {side('connect', url=url)}")
        yield side


def _install(folder: Path) -> Path:
    python = folder / "bin" / "python"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *GRAPHITI], check=True)
        (folder / "installed").touch()
    return python


def data_sets(bench: Bench) -> list[DataSet]:
    def fill(memory: Memory, numbers: range) -> None:
        indexer, rows = Indexer("local"), load(memory, [fact(number) for number in numbers])
        sentences = [fact_sentence(row, memory._ontology) for row in rows]
        matrices = indexer.embedder.embed(sentences)
        vectors = [Vector("fact", row.id, pack(one)) for row, one in zip(rows, matrices, strict=True)]
        memory._write(lambda writer: indexer.store(writer, vectors))
        edges = [
            (row.subject, row.relation, row.object, sentence, matrix[0].tolist())
            for row, sentence, matrix in zip(rows, sentences, matrices, strict=True)
        ]
        with graphiti(bench, f"bolt://neo4j:{PASSWORD}@{urlsplit(memory._store.name).netloc}") as side:
            side("load", facts=edges)

    sizes = TARGETS if "neo4j" in bench.stores else ()
    return [DataSet(f"versus-{size}", "neo4j", bench.scaled(size), fill, 5000, "2g") for size in sizes]


def measure(bench: Bench) -> Iterator[Figure]:
    for data, target in zip(data_sets(bench), TARGETS.values(), strict=False):
        with bench.url(data) as url, Memory(url) as memory, graphiti(bench, url) as side:
            stored = side("count")
            if stored != data.size:
                sys.exit(f"Graphiti has {stored} facts, not {data.size}; delete {bench.folder(data)}")
            rounds = bench.scaled(300 if data.size <= 1000 else 90)
            yield from _compare(memory, side, data.size, rounds, target)


def _compare(memory: Memory, side: Graphiti, size: int, rounds: int, target: int) -> Iterator[Figure]:
    chance, label = random.Random(0), f"{size:,} facts"
    get_embedder("local").embed(["ready"])
    yield Figure(f"{label}: graphmem's first search", "neo4j", milliseconds(memory.search, "x") / 1000, "s")

    ends = {row.id: (row.subject, row.object) for row in memory._searcher().index().facts.rows}

    def theirs(text: str, grouped: bool) -> tuple[float, list[tuple[str, str]]]:
        vector = get_embedder("local").embed([text])[0][0].tolist()
        took, edges = side("search", text=text, vector=vector, grouped=grouped)
        return took, [tuple(edge) for edge in edges]

    def ours(text: str) -> tuple[float, list[tuple[str, str]]]:
        hits = []
        took = milliseconds(lambda: hits.extend(memory.search(text, kind="fact")))
        return took, [ends[hit.id] for hit in hits]

    # Graphiti is warmed up both with and without a group filter, and then runs whichever was faster.
    trials = {grouped: Times() for grouped in (False, True)}
    for _ in range(rounds // 9 + 1 if size > 1000 else rounds):
        text = question(chance, size).text
        ours(text)
        for grouped, times in trials.items():
            times.append(theirs(text, grouped)[0])
    faster = min(trials, key=lambda grouped: trials[grouped].median)

    questions = [question(chance, size) for _ in range(rounds)]
    answers = [(ours(asked.text), theirs(asked.text, faster)) for asked in questions]
    p95, recall = {}, {}
    for who, results in zip(("graphmem", "Graphiti"), zip(*answers, strict=True), strict=True):
        times, found = Times(took for took, _ in results), [edges for _, edges in results]
        p95[who], recall[who] = times.p95, _recall(questions, found)
        first = mean(
            not asked.answers.isdisjoint(one[:1]) for asked, one in zip(questions, found, strict=True)
        )
        yield Figure(f"{label}: {who}, median", "neo4j", times.median, "ms")
        yield Figure(f"{label}: {who}, p95", "neo4j", times.p95, "ms")
        yield Figure(f"{label}: {who}, first hit right", "neo4j", first, "")
        yield Figure(f"{label}: {who}, recall@10", "neo4j", recall[who], "")
    gain = recall["graphmem"] - recall["Graphiti"]
    yield Figure(f"{label}: our recall@10 less Graphiti's", "neo4j", gain, "", at_least=0)
    ratio = p95["Graphiti"] / p95["graphmem"]
    yield Figure(f"{label}: Graphiti's p95 over ours", "neo4j", ratio, "×", at_least=target)


def _recall(questions: list[Question], found: list[list[tuple[str, str]]]) -> float:
    return mean(
        len(asked.answers.intersection(edges)) / len(asked.answers)
        for asked, edges in zip(questions, found, strict=True)
    )
