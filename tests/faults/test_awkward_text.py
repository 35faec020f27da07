"""Awkward text in every field is stored as text or clearly refused, and the same on every store."""

import io
import json
from contextlib import ExitStack

import pytest

from graphmem import GraphmemError, InputError, Memory, StoreError

pytestmark = pytest.mark.slow

TEXTS = {
    "quotes": """O'Brien said "x'); DROP TABLE Fact; --" \\ %s ?""",
    "backticks": "a`]->() DETACH DELETE n //`` $scope {x} \\u0060",
    "lucene": 'name:(a* OR b~2) AND NOT "c"^3 && [x TO y] || /z/ !+-',
    "fts": 'NEAR(a b, 2) OR text : ^c* NOT {d} "e % _',
    "nul": "a\x00b",
    "surrogate": "a\ud800b",
    "100 KB": "word " * 20_000 + "end",
    "widest name": "𠀀" * 500,
    "name that folds wider": "ﷺ" * 500,
}
UNSTORABLE = {"nul", "surrogate"}
WHEN = "2024-01-01T00:00:00Z"
MESSAGE = {"id": "m", "speaker": "Maya", "role": "user", "session": "s", "text": "Hello.", "time": WHEN}


def message_field(field, through_a_file=False):
    def write(memory, text):
        message = MESSAGE | {field: text}
        if through_a_file:
            report = memory.ingest(io.BytesIO(json.dumps([message]).encode()), name="chat.json")
            return [problem.cause for problem in report.problems] + [m.text for m in memory.messages()]
        memory.add([message])
        (stored,) = memory.messages(session=message["session"], speaker=message["speaker"])
        assert memory.conversation(message["id"]) == [stored]
        return getattr(stored, field)

    return write


def fact_field(field):
    def write(memory, text):
        names = {"subject": "Maya", "relation": "likes", "value" if field == "value" else "object": "tea"}
        names |= {field: text}
        memory.add_fact(**names, valid_from="2020-01-01")
        memory.end_fact(**names, at="2022-01-01")
        (fact,) = memory.timeline(names["subject"], names["relation"], names.get("object"))
        assert fact.status == "ended"
        return (
            fact.evidence[0].reason if field == "reason" else getattr(fact, field.replace("value", "object"))
        )

    return write


def scope_name(memory, text):
    other = memory.in_scope(text + memory.scope)
    other.add_fact("Maya", "likes", "tea")
    assert other.scope in memory.scopes() and len(other.facts()) == 1
    return other.scope.removesuffix(memory.scope)


def note_text(memory, text):
    memory.add_note(text)
    return memory.notes()[0].entries[0]


def note_name(memory, text):
    memory.add_note("Be brief.", name=text)
    return memory.notes(name=text)[0].name


WRITES = {
    **{f"message {field}": message_field(field) for field in MESSAGE},
    **{f"file {field}": message_field(field, through_a_file=True) for field in MESSAGE},
    **{f"fact {field}": fact_field(field) for field in ("subject", "relation", "object", "value", "reason")},
    "scope": scope_name,
    "note text": note_text,
    "note name": note_name,
}
# These are not kept to the letter: some names are lower-cased, and a file's reader mends or skips.
REWORDED = ("fact relation", "message role", "note name", "file ")

READS = {
    "search": lambda memory, text: [hit.text for hit in memory.search(text)],
    "context": lambda memory, text: memory.context(text, now=WHEN).text,
    "ask": lambda memory, text: memory.ask(text, now=WHEN).text,
    "ask speaker": lambda memory, text: memory.ask("Where do I live?", now=WHEN, speaker=text).text,
    "subject": lambda memory, text: memory.facts(text),
    "relation": lambda memory, text: memory.facts(relation=text),
    "object": lambda memory, text: memory.timeline(object=text),
    "at": lambda memory, text: memory.facts(at=text),
    "why": lambda memory, text: memory.why(text),
    "session": lambda memory, text: memory.messages(session=text),
    "speaker": lambda memory, text: memory.messages(speaker=text),
    "conversation": lambda memory, text: memory.conversation(text),
    "entities": lambda memory, text: list(memory.entities(name=text)),
    "entity type": lambda memory, text: list(memory.entities(type=text)),
    "mentioned by": lambda memory, text: list(memory.entities(mentioned_by=text)),
    "related": lambda memory, text: list(memory.related(text)),
    "path": lambda memory, text: list(memory.path("Maya", text)),
    "subgraph": lambda memory, text: memory.subgraph(text).nodes,
    "changes": lambda memory, text: list(memory.changes(entity=text)),
    "changed relation": lambda memory, text: list(memory.changes(relation=text)),
    "profile": lambda memory, text: memory.profile(text).text,
    "pin": lambda memory, text: memory.pin(text),
    "notes": lambda memory, text: memory.notes(name=text),
    "remove note": lambda memory, text: memory.remove_note(text),
    "digest": lambda memory, text: memory.digest(session=text).text,
    "reextract": lambda memory, text: memory.reextract(session=text),
    "merge": lambda memory, text: memory.merge(text, "Maya"),
    "split": lambda memory, text: memory.split("Maya", text),
    "forget message": lambda memory, text: memory.forget(message=text),
    "forget session": lambda memory, text: memory.forget(session=text),
    "forget entity": lambda memory, text: memory.forget(entity=text),
    "forget note": lambda memory, text: memory.forget(note=text),
}


@pytest.fixture
def memories(neo4j_url, tmp_path, scope):
    with ExitStack() as stack:
        urls = ("memory://", tmp_path / "graphmem.db", neo4j_url)
        yield [stack.enter_context(Memory(url, scope=scope)) for url in urls]


def outcome(call, memory, text):
    """What the call returned, or its refusal, which must be one short line that a terminal can print."""
    try:
        return call(memory, text)
    except StoreError:
        raise
    except GraphmemError as error:
        assert len(str(error).encode()) < 2500 and str(error).isprintable()
        return type(error), str(error)


@pytest.mark.parametrize("kind", TEXTS)
def test_in_every_field_that_is_written(memories, kind):
    text = TEXTS[kind]
    for number, (field, write) in enumerate(WRITES.items()):
        fresh = [memory.in_scope(f"{memory.scope}-{number}") for memory in memories]
        first, *others = [outcome(write, memory, text) for memory in fresh]
        assert others == [first, first], field
        if isinstance(first, tuple):
            assert issubclass(first[0], InputError), field
            assert kind in UNSTORABLE or len(text) > 100 or field.endswith(" time"), field
            assert not any(memory.messages() or memory.timeline() or memory.notes() for memory in fresh), (
                field
            )
        elif not field.startswith(REWORDED):
            assert first == text and kind not in UNSTORABLE, field
            assert [memory.check() for memory in fresh] == [[], [], []], field


@pytest.mark.parametrize("kind", TEXTS)
def test_in_every_argument_that_is_looked_up(memories, kind):
    for memory in memories:
        memory.add([MESSAGE | {"text": "I live in Paris."}])
    for argument, read in READS.items():
        first, *others = [outcome(read, memory, TEXTS[kind]) for memory in memories]
        assert others == [first, first], argument
    for memory in memories:
        assert [fact.object for fact in memory.facts("Maya")] == ["Paris"]
        assert (len(memory.messages()), memory.check()) == (1, [])
