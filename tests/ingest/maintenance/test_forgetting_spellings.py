"""`forget(entity=)` removes every spelling of a name, or says where it stays."""

import pytest

from graphmem import Memory, NotFoundError
from tests.support.maintenance import held, say, stored

pytestmark = pytest.mark.usefixtures("no_embedder")


def keep_everywhere(memory, text):
    say(memory, "m1", text, wait=False)
    memory.add_note(text)
    return memory.add_fact("Maya", "reminder", value=text).added[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("José", "Lunch with Jose."),
        ("Jose", "Lunch with JOSE\u0301."),
        ("Łukasz Müller", "ask lukasz muller"),
        ("Müller", "Herr Mueller called."),
        ("Priyanka", "a loan from Priyanka"),
        ("Priyanka", "see priyanka_x.pdf"),
        ("Priyanka", "see scans/PriyankaCV2.pdf"),
        ("Priyanka", "see my%20priyanka2024.pdf"),
        ("Priyanka", "Priy\u00adanka’s loan"),
        ("Grace Hopper", "write to grace.hopper@example.com"),
        ("Grace Hopper", "ping @gracehopper"),
        ("Anne-Marie McKay", "Anne Marie McKay rang."),
        ("李娜", "见 李娜_简历.pdf"),
    ],
)
@pytest.mark.parametrize("is_entity", [True, False])
def test_a_spelling_goes_from_messages_values_and_notes(name, text, is_entity):
    memory = Memory("memory://")
    keep_everywhere(memory, text)
    if is_entity:
        memory.add_fact(name, "lives_in", "Porto")
    assert memory.forget(entity=name).warnings == ()
    assert (memory.messages(), memory.notes(), memory.timeline()) == ([], [], [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("José", "see jose_cv.pdf"),
        ("Priyanka", "see priyankaloan.pdf"),
        ("Grace Hopper", "see hopper_cv.pdf"),
    ],
)
def test_a_doubtful_spelling_stays_and_is_listed(memory, name, text):
    fact = keep_everywhere(memory, text)
    memory.add_fact(name, "lives_in", "Porto")
    warnings = memory.forget(entity=name).warnings
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["m1", fact.id, "general"]
    assert held(memory, "Maya") == [text]


def test_other_entities_with_the_name_are_listed_and_can_be_forgotten_by_id(memory):
    memory.add_fact("José", "lives_in", "Porto")
    others = [
        memory.add_fact("Jose", "lives_in", "Lima").added[0].subject_id,
        memory.add_fact("Maya", "owes", "a loan from José").added[0].object_id,
        memory.add_fact("Maya", "owns", "josé_x.pdf").added[0].object_id,
    ]
    (warning,) = memory.forget(entity="José").warnings
    assert warning.endswith(", ".join(sorted(others)))
    for one in others:
        memory.forget(entity=one)
    assert "jos" not in "".join(stored(memory)).lower()


def test_a_session_or_a_relation_with_the_name_is_listed(memory):
    memory.add_fact("Priyanka", "lives_in", "Porto")
    say(memory, "m1", "Hello.", session="chat-with-priyanka", wait=False)
    (fact,) = memory.add_fact("Maya", "owes_priyanka", value=40).added
    assert [warning.rpartition(": ")[2] for warning in memory.forget(entity="Priyanka").warnings] == [
        "m1",
        fact.id,
    ]


def test_a_guess_erases_no_entity_and_a_longer_word_is_not_the_name(memory):
    (fact,) = memory.add_fact("José", "lives_in", "Porto").added
    say(memory, "m1", "Joseph ate a banana.", wait=False)
    erasure = memory.forget(entity="Jose")
    assert (erasure.facts, erasure.messages) == (0, 0)
    assert [warning.rpartition(": ")[2] for warning in erasure.warnings] == [fact.subject_id]
    with pytest.raises(NotFoundError):
        memory.forget(entity="Ana")
