"""The same random operations on all three stores give the same answers."""

import uuid
from dataclasses import replace

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from graphmem import GraphmemError, Memory

PEOPLE = st.sampled_from(["Ann", "ann", "Bo", "小雨"])
THINGS = st.sampled_from(["Bo", "Cy", "Paris", "成都"])
RELATIONS = st.sampled_from(["lives_in", "partner_of", "likes", "dislikes", "friend_of", "version"])
DAYS = st.sampled_from(["2019-01-01", "2020-06-15", "2021-03-01", "2023-01-01", "2026-01-01"])
SAID = st.sampled_from(["2020-01-01", "2022-01-01T08:00:00+08:00", "2024-01-01"])
TEXTS = ["I live in Paris.", "I moved to Berlin last week.", "Sorry, I meant Boston.", "I love figs.", "ok"]


def timeless(facts):
    """Each store has its own recorded times."""
    return [replace(fact, recorded_from=None, recorded_to=None) for fact in facts]


def test_all_stores_agree(neo4j_url, tmp_path):
    stores = [Memory(url, embedder="none") for url in ("memory://", tmp_path / "store.db", neo4j_url)]

    class Stores(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            scope = f"test-{uuid.uuid4().hex}"
            self.memories = [memory.in_scope(scope) for memory in stores]
            self.snapshots = []

        def agree(self, ask):
            answers = []
            for memory in self.memories:
                try:
                    answers.append(ask(memory))
                except GraphmemError as error:
                    answers.append(repr(error))
            assert answers[0] == answers[1] == answers[2]

        def write(self, do):
            self.agree(
                lambda memory: [
                    timeless(part) for report in [do(memory)] for part in (report.added, report.ended)
                ]
            )
            moments = [memory._read(lambda reader: reader.head().recorded) for memory in self.memories]
            if all(moments):
                self.snapshots.append((moments, timeless(self.memories[0].timeline())))

        @rule(
            a=PEOPLE,
            relation=RELATIONS,
            b=THINGS,
            start=st.none() | DAYS,
            end=st.none() | DAYS,
            said=SAID,
            also=st.booleans(),
        )
        def add_fact(self, a, relation, b, start, end, said, also):
            target = {"value" if relation == "version" else "object": b}
            self.write(
                lambda m: m.add_fact(
                    a, relation, **target, valid_from=start, valid_to=end, said_at=said, alongside=also
                )
            )

        @rule(
            verb=st.sampled_from(["end_fact", "retract_fact"]),
            a=PEOPLE,
            relation=RELATIONS,
            b=THINGS,
            at=st.none() | DAYS,
            said=SAID,
        )
        def take_back(self, verb, a, relation, b, at, said):
            self.write(lambda memory: getattr(memory, verb)(a, relation, b, at=at, said_at=said))

        @rule(speaker=PEOPLE, texts=st.lists(st.sampled_from(TEXTS), min_size=1, max_size=3), said=SAID)
        def add(self, speaker, texts, said):
            self.write(
                lambda memory: memory.add(
                    [{"speaker": speaker, "text": text, "time": said} for text in texts]
                )
            )
            self.agree(Memory.messages)

        @rule(
            a=st.none() | PEOPLE,
            relation=st.none() | RELATIONS,
            b=st.none() | THINGS,
            at=DAYS,
            known=st.none() | SAID,
        )
        def ask(self, a, relation, b, at, known):
            self.agree(lambda memory: timeless(memory.facts(a, relation, b, at=at, known_at=known)))

        @invariant()
        def stored_facts_equal_a_replay(self):
            self.agree(lambda memory: timeless(memory.timeline()))
            assert timeless(self.memories[0].timeline()) == timeless(
                self.memories[0].timeline(known_at="2100-01-01")
            )

        def teardown(self):
            for moments, then in self.snapshots:
                for memory, moment in zip(self.memories, moments, strict=True):
                    assert timeless(memory.timeline(recorded_at=moment)) == then

    try:
        run_state_machine_as_test(
            Stores, settings=settings(phases=[Phase.generate], max_examples=12, stateful_step_count=20)
        )
    finally:
        for memory in stores:
            memory.close()
