"""SIGKILL at 50 random points of an ingest, on each durable store."""

import json
import random
import signal

import pytest

from graphmem import Memory
from graphmem.ingest.pipeline import extraction
from tests.faults import workers
from tests.faults.story import MESSAGES, contents

pytestmark = pytest.mark.slow

KILLS = 50


def run(processes, target, *arguments, **options):
    process = processes.Process(target=target, args=arguments, kwargs=options)
    process.start()
    process.join(120)
    process.kill()
    return process.exitcode


def test_a_killed_ingest_resumes_to_what_an_uninterrupted_one_stores(
    processes, durable_url, scope, tmp_path, monkeypatch
):
    monkeypatch.setattr(extraction, "BATCH", workers.BATCH)
    file = tmp_path / "chat.jsonl"
    file.write_text("".join(json.dumps(message) + "\n" for message in MESSAGES))
    acknowledged, steps = processes.RawValue("i"), processes.RawValue("i")
    assert run(processes, workers.count_steps, durable_url, scope, file, acknowledged, steps) == 0
    assert acknowledged.value == len(MESSAGES)

    with Memory(durable_url, scope=scope) as whole:
        assert {"open", "ended"} <= {fact.status for fact in whole.timeline()}
        expected, chance, stored_at_death = contents(whole), random.Random(0), set()
        for kill in range(KILLS):
            # Half die between two statements. The rest die a moment later: in a commit, in a model, anywhere.
            delay = chance.uniform(0, 0.01) if kill % 2 else None
            point = {"fatal_step": chance.randrange(steps.value), "fatal_delay": delay}
            memory, acknowledged.value = whole.in_scope(f"{scope}-{kill}"), 0
            status = run(processes, workers.ingest, durable_url, memory.scope, file, acknowledged, **point)
            assert status == -signal.SIGKILL, point

            stored = len(memory.messages())
            assert stored - memory.backlog().pending >= acknowledged.value, point
            assert memory.check() == [], point
            stored_at_death.add(stored)

            memory.ingest(file)
            resumed = contents(memory)
            assert (expected - resumed, resumed - expected) == ({}, {}), point
    assert len(stored_at_death) > 2, "the kills did not spread over the ingest"
