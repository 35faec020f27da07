"""From text to facts, the order and the batches in which messages arrive make no difference."""

import random

import pytest

from graphmem import Memory
from graphmem.ingest.pipeline.batch import Batch

STORIES = {
    "a relative is named late": [
        "My sister lives in Porto.",
        "My sister Ana is a vet.",
        *["How was your day?"] * 9,
        "Ana moved to Madrid last week.",
        "My sister is learning Greek.",
    ],
    "a nickname": [
        "My friend Barry works at Boots. Everyone calls him Baz.",
        *["What a day."] * 9,
        "Baz joined Costco last week.",
    ],
    "a short name": [
        "I work at Pellucid Health as a designer.",
        "Sorry, I meant as an architect, not a designer.",
        *["Thanks."] * 9,
        "I left Pellucid yesterday.",
    ],
    "Chinese": ["我姐林秋住在苏州", "她上个月搬到南京了", "我对芒果过敏", "说错了，是菠萝，不是芒果"],
}


def timeline(memory, batches):
    for batch in batches:
        memory.add(batch, session="s")
    return sorted(
        str((fact.subject, fact.relation, fact.object, fact.valid_from, fact.valid_to, fact.status))
        for fact in memory.timeline()
    )


@pytest.mark.slow
@pytest.mark.parametrize("story", STORIES)
def test_any_order_gives_the_same_timeline(store_url, scope, story):
    messages = [
        {"speaker": "Maya", "text": text, "time": f"2024-03-{2 * day + 1:02}"}
        for day, text in enumerate(STORIES[story])
    ]
    shuffled = random.Random(story).sample(messages, len(messages))
    arrivals = [
        [[one] for one in reversed(messages)],
        [[one] for one in shuffled],
        [shuffled[:3], shuffled[3:]],
    ]
    with Memory(store_url, scope=scope, embedder="none") as memory:
        expected = timeline(memory, [messages])
        assert len(expected) >= 2
        for number, batches in enumerate(arrivals):
            other = memory.in_scope(f"{scope}-{number}")
            assert timeline(other, batches) == expected
            assert not other.check()


def test_a_turn_that_arrives_while_the_next_is_being_read_is_not_missed(memory, monkeypatch):
    question = {"speaker": "Ben", "text": "Where do you work?", "time": "2024-03-01T09:00"}
    reply = {"speaker": "Maya", "text": "Xero", "time": "2024-03-01T09:01"}
    extract = Batch.extract

    def overtaken(*arguments):
        extract(*arguments)
        monkeypatch.setattr(Batch, "extract", extract)
        memory.add([question], session="s")

    monkeypatch.setattr(Batch, "extract", overtaken)
    memory.add([reply], session="s")
    assert [fact.object for fact in memory.facts("Maya", "works_at")] == ["Xero"]
