"""Mending and erasing in any order."""

import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import InputError, Memory, NotFoundError
from tests.support.maintenance import moment, say, stored, whole_timeline

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_embedder")]

PEOPLE = ["Robert", "Maria", "Oliver"]
WORDS = ["I live in Paris.", "{} lives in Berlin.", "I'm married to {}.", "My friend {} works at Acme."]

people, numbers = st.sampled_from(PEOPLE), st.integers(1, 5)
sayings = st.tuples(people, st.sampled_from(WORDS), people)
steps = st.one_of(
    st.tuples(st.just("merge"), people, people),
    st.tuples(st.just("split"), people, people),
    st.tuples(st.just("move"), people, people, numbers),
    st.tuples(st.just("forget message"), numbers),
    st.tuples(st.just("forget entity"), people),
    st.tuples(st.just("reextract")),
)


@settings(max_examples=40)
@given(st.lists(sayings, min_size=3, max_size=5), st.lists(steps, min_size=2, max_size=6))
def test_the_store_stays_sound_and_only_forgetting_changes_the_past(told, script):
    memory = Memory("memory://", embedder="none")
    for number, (speaker, words, other) in enumerate(told, 1):
        say(memory, f"m{number}", words.format(other), speaker=speaker, session=f"s{number}")
    actions = {
        "merge": memory.merge,
        "split": memory.split,
        "move": lambda entity, name, number: memory.split(entity, name, messages=f"m{number}"),
        "forget message": lambda number: memory.forget(message=f"m{number}"),
        "forget entity": lambda entity: memory.forget(entity=entity),
        "reextract": memory.reextract,
    }
    for action, *arguments in script:
        then, before = moment(memory), whole_timeline(memory)
        with suppress(InputError, NotFoundError):
            actions[action](*arguments)
        assert memory.check() == []
        assert action.startswith("forget") or whole_timeline(memory, recorded_at=then) == before

    archive, copy = io.BytesIO(), memory.in_scope("copy")
    memory.export(archive)
    copy.restore(io.BytesIO(archive.getvalue()))
    assert stored(copy) == stored(memory)
    memory.forget(message=[message.id for message in memory.messages()])
    assert [row for row in stored(memory) if '"kind":"tombstone"' not in row and '"apart"' not in row] == []
