import json

import pytest

from graphmem import InputError, Memory, NotFoundError
from graphmem.providers.tokens import count_tokens
from tests.support.llm_server import Fault
from tests.support.maintenance import say

pytestmark = pytest.mark.usefixtures("no_embedder")


def converse(memory):
    say(memory, "m1", "I live in Paris.", session="earlier")
    say(memory, "m2", "ok thanks")
    say(memory, "m3", "The flaky build came from a race in the cache layer. Anyway.", speaker="assistant")
    say(memory, "m4", "I moved to Berlin yesterday.")
    say(memory, "m5", "I live in Berlin.")
    return memory


def test_it_logs_what_changed_and_what_was_said_in_order_with_links(memory):
    digest = converse(memory).digest(session="s1")
    assert digest.text.splitlines()[1:-1] == [
        "2024-01-03 assistant: The flaky build came from a race in the cache layer. [m3]",
        "2024-01-04 Maya lives in Berlin (since 2024-01-03), in place of Paris [m4 +1]",
    ]
    assert digest.lines[1].message_ids == ("m4", "m5")
    assert memory.add([digest.text]).messages_added == 0


def test_a_fact_that_has_since_ended_says_so_and_a_forgotten_one_is_gone(memory):
    assert "Paris (until 2024-01-02)" in converse(memory).digest(until="2024-01-02").text
    memory.forget(session="s1")
    assert "until" not in memory.digest().text
    assert memory.digest(since="2024-01-02").text == ""


def test_an_end_without_a_successor_is_a_line():
    memory = Memory("memory://")
    say(memory, "m1", "I work at Acme.", session="earlier")
    say(memory, "m9", "I left Acme yesterday.")
    assert "No longer so: Maya works at Acme" in memory.digest(session="s1").text


def test_the_budget_is_hard_and_changes_outlast_remarks():
    memory = converse(Memory("memory://"))
    digests = [memory.digest(session="s1", budget=budget) for budget in range(90)]
    assert all(count_tokens(one.text) == one.tokens <= budget for budget, one in enumerate(digests))
    assert all(len(one.lines) + one.omitted == 2 for one in digests)
    assert "Berlin" in [one for one in digests if one.omitted == 1][-1].text


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"session": "s9"}, NotFoundError),
        ({"budget": -1}, InputError),
        ({"since": "2024-02-01", "until": "2024-01-01"}, InputError),
    ],
)
def test_bad_arguments(options, error):
    with pytest.raises(error):
        Memory("memory://").digest(**options)


def test_an_llm_words_it_and_cannot_invent_a_link(tmp_path, llm_server):
    with Memory(tmp_path / "m.db") as memory:
        plain = converse(memory).digest(session="s1")
    entries = [{"text": "Maya moved to Berlin.", "lines": [2]}, {"text": "Made up.", "lines": [7]}]
    llm_server.script({"entries": entries}, Fault(401), {"entries": entries[1:]})
    with Memory(tmp_path / "m.db", llm=llm_server.model) as memory:
        worded, *failed = (memory.digest(session="s1") for _ in range(3))
        assert memory.digest(since="2030-01-01").usage.calls == 0
    assert worded.text.splitlines()[1:-1] == ["2024-01-04 Maya moved to Berlin. [m4 +1]"]
    assert worded.usage.calls == 1
    assert all(one.text == plain.text and one.warnings for one in failed)
    with Memory(tmp_path / "m.db", llm=llm_server.model, daily_tokens=10) as memory:
        assert "daily budget" in memory.digest(session="s1").warnings[0]


def test_command(cli):
    with Memory() as memory:
        converse(memory)
    assert "in place of Paris" in cli("digest", "--session", "s1").stdout
    assert (
        json.loads(cli("digest", "--until", "2024-01-02", "--json").stdout)["lines"][0]["date"]
        == "2024-01-01"
    )


def test_the_rest_of_a_message_that_made_a_claim_is_kept(memory):
    say(memory, "m1", "The launch slips to January because legal has not signed off. I love coffee.")
    lines = [line.text for line in memory.digest(session="s1").lines]
    assert "launch slips" in lines[0] and "likes coffee" in lines[1] and len(lines) == 2
