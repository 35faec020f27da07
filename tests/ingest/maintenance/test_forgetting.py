import json
from dataclasses import replace

import neo4j
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphmem import InputError, Memory, NotFoundError, StoreUnavailableError
from graphmem.ingest.pipeline import turns
from graphmem.model.records import Vector
from tests.support.maintenance import held, moment, say, stored, whole_timeline

pytestmark = pytest.mark.usefixtures("no_embedder")


def everything_kept(memory, store_url):
    """In lower case: the bytes of SQLite's files, or every property of every node and edge in Neo4j."""
    if store_url == "memory://":
        return "\n".join(stored(memory)).lower()
    if "://" not in store_url:
        path = memory._store._path
        files = b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))
        return files.decode(errors="ignore").lower()
    query = """MATCH (n {scope: $scope}) OPTIONAL MATCH (n)-[r]-()
               RETURN properties(n), type(r), properties(r)"""
    found = memory._store._driver.execute_query(
        query, scope=memory.scope, result_transformer_=neo4j.Result.values
    )
    return json.dumps(found, default=str, ensure_ascii=False).lower()


def test_what_was_displaced_comes_back_and_no_date_betrays_it(memory):
    say(memory, "m1", "I live in Paris.")
    before, first = memory.timeline(), moment(memory)
    say(memory, "m2", "I moved to Berlin yesterday.", day="2024-06-01")
    second = moment(memory)
    erasure = memory.forget(message="m2")
    assert (erasure.messages, erasure.facts, erasure.entities, erasure.sample_messages) == (1, 1, 1, ())
    for recorded_at in (None, first, second):
        assert memory.timeline(recorded_at=recorded_at) == before
    assert [message.id for message in memory.messages()] == ["m1"]


@pytest.mark.parametrize(
    "target",
    [{"message": ["m2", "m3"]}, {"session": "private"}, {"entity": "Zorbella"}, {"everything": True}],
)
def test_the_words_are_gone_from_the_store_and_from_another_memorys_search(store_url, scope, target):
    secrets = ["zorbella", "quillhaven", "xk-99817", "成都"]
    with Memory(store_url, scope=scope, embedder="local") as memory:
        other = (
            memory.in_scope(scope)
            if store_url == "memory://"
            else Memory(store_url, scope=scope, embedder="local")
        )
        say(memory, "m1", "I live in Paris.")
        say(memory, "m2", "My sister Zorbella lives in Quillhaven.", session="private")
        say(memory, "m3", "My order number is XK-99817. zorbella is in 成都.", session="private")
        for fact in memory.facts():
            memory.pin(fact)
        memory.consolidate()
        memory.reextract()
        assert all(word in everything_kept(memory, store_url) for word in secrets)
        assert "Quillhaven" in other.search("Quillhaven")[0].text

        memory.forget(**target)

        kept = everything_kept(memory, store_url)
        assert [word for word in secrets if word in kept] == []
        found = other.search("Zorbella Quillhaven XK-99817", history=True)
        assert not any(word in hit.text.lower() for hit in found for word in secrets)
        owners = {vector.owner_id for vector in memory._store.reader(scope).scan(Vector)}
        assert owners == {one.id for one in (*memory.messages(), *memory.timeline())}
        assert held(memory, "Maya") == ([] if "everything" in target else ["Paris"])
        assert say(memory, "m2", "My sister Zorbella lives in Quillhaven.").messages_added == 0
        assert memory.check() == []
        other.close()


SAYINGS = [
    "I live in Paris.",
    "I moved to Berlin in 2022.",
    "I moved to Rome last week.",
    "I work at Acme.",
    "I joined Globex yesterday.",
    "I left Acme.",
    "I never worked at Acme.",
    "I love jazz.",
    "I hate jazz.",
    "I'm married to Bo.",
    "I'm married to Cy.",
    "I have three bikes.",
    "I have two bikes now.",
]


@pytest.fixture
def without_context(monkeypatch):
    """So that what a message claims does not depend on which others were said."""
    monkeypatch.setattr(turns, "turns_before", lambda *_: [])


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.sampled_from(SAYINGS), st.integers(1, 9), st.booleans()), min_size=2, max_size=7)
)
def test_every_past_answer_is_as_if_it_had_never_been_said(without_context, script):
    told, spared = Memory("memory://", embedder="none"), Memory("memory://", embedder="none")
    moments = []
    for number, (text, month, forgotten) in enumerate(script, 1):
        for memory in [told] if forgotten else [told, spared]:
            say(memory, f"m{number}", text, day=f"2024-0{month}-1{number}", session=f"s{number}")
        moments.append((moment(told), moment(spared)))
    told.forget(message=[f"m{number}" for number, step in enumerate(script, 1) if step[2]])

    def answers(memory, moments):
        def step(time):
            return time and sum(one < time for one in moments)

        return [
            [
                replace(fact, recorded_from=step(fact.recorded_from), recorded_to=step(fact.recorded_to))
                for fact in memory.timeline(recorded_at=recorded_at)
            ]
            for recorded_at in moments
        ]

    told_at, spared_at = zip(*moments, strict=True)
    assert answers(told, told_at) == answers(spared, spared_at)
    # Closed records may differ: a message that was read again has withdrawn its names, and given them anew.
    kept, wanted = ([one for one in stored(memory) if "recorded_to" not in one] for memory in (told, spared))
    assert len(kept) - sum(step[2] for step in script) == len(wanted)


def test_a_fact_said_twice_outlives_one_message(memory):
    say(memory, "m1", "I work at Acme.")
    say(memory, "m2", "I work at Acme.")
    assert memory.forget(message="m1").facts == 0
    (fact,) = memory.facts("Maya", "works_at", "acme")
    assert [evidence.message_id for evidence in fact.evidence] == ["m2"]
    assert '"m1"' not in "".join(stored(memory))


def test_a_name_that_only_the_message_gave_goes_from_history(memory):
    say(memory, "m1", "I live in Paris.", speaker="user")
    before = memory.timeline()
    say(memory, "m2", "My name is Zorbella.", speaker="user")
    say(memory, "m3", "I love jazz. My sister lives in Oslo.", speaker="user")
    assert memory.facts("user")[0].subject == "Zorbella"
    memory.forget(message="m2")
    assert "zorbella" not in "".join(stored(memory)).lower()
    assert memory.timeline("user", "lives_in") == before
    assert held(memory, "user", "likes") == ["jazz"]
    assert len(memory.facts(None, "lives_in", "Oslo")) == 1


def test_a_speaker_who_was_taken_for_a_known_person_is_themselves_again(memory):
    say(memory, "m1", "I live in Paris.", speaker="user")
    memory.add_fact("Maya", "likes", "tea")
    say(memory, "m2", "My name is Maya.", speaker="user")
    assert "tea" in held(memory, "user")
    memory.forget(message="m2")
    assert (held(memory, "user"), held(memory, "Maya")) == (["Paris"], ["tea"])


def test_a_surname_goes_and_the_first_name_that_was_said_again_stays(memory):
    say(memory, "m1", "My friend Sam Quillfeather lives in Oslo.")
    say(memory, "m2", "Sam works at Acme.")
    memory.forget(message="m1")
    assert "quillfeather" not in "".join(stored(memory)).lower()
    assert [(fact.subject, fact.object) for fact in memory.facts("Sam")] == [("Sam", "Acme")]


def test_a_pronoun_does_not_keep_the_name_alive(memory):
    say(memory, "m1", "My sister Zorbella lives in Oslo.")
    say(memory, "m2", "She works at Acme. I love jazz.", day="2024-01-01T12:01:00Z")
    assert held(memory, "Zorbella", "works_at") == ["Acme"]
    memory.forget(message="m1")
    assert "zorbella" not in "".join(stored(memory)).lower()
    assert held(memory, "Maya", "likes") == ["jazz"]
    assert memory.backlog().pending == 0


def test_a_short_reply_does_not_keep_the_questions_words(memory):
    say(memory, "m1", "Are you a taxidermist?", speaker="assistant")
    say(memory, "m2", "Yes.", day="2024-01-01T12:01:00Z")
    assert held(memory, "Maya") == ["taxidermist"]
    memory.forget(message="m1")
    assert "taxidermist" not in "".join(stored(memory))


def test_a_reply_in_another_session_does_not_keep_the_words_either(memory):
    say(memory, "m1", "I'm allergic to quillberries.", session="monday")
    say(memory, "m2", "I love jazz.", session="tuesday")
    say(memory, "m3", "Turns out I'm not allergic to them after all.", session="wednesday")
    spared = memory.in_scope(f"{memory.scope}-spared")
    spared.add(memory.messages()[1:])
    memory.forget(message="m1")
    assert "quillberries" not in "".join(stored(memory))
    assert [(f.id, f.confidence) for f in memory.timeline()] == [
        (f.id, f.confidence) for f in spared.timeline()
    ]


def test_the_project_outlives_the_message_that_first_named_it(memory):
    say(memory, "m1", "The project uses Go.")
    say(memory, "m2", "We use Redis.")
    memory.forget(message="m1")
    assert held(memory, "the project") == ["Redis"]


def test_what_the_user_stated_outright_stays(memory):
    say(memory, "m1", "I live in Paris.")
    memory.add_fact("Ana", "lives_in", "Paris")
    memory.forget(message="m1")
    assert held(memory, "Ana") == ["Paris"]
    assert "Maya" not in "".join(stored(memory))


def test_an_entity_takes_its_facts_its_messages_and_the_notes_that_name_it(memory):
    say(memory, "m1", "I live in Paris, and I will eat a banana.")
    say(memory, "m2", "Hello there.", speaker="Ana")
    memory.add_fact("Ana", "lives_in", "Porto")
    memory.add_fact("Maya", "partner_of", "Bo", valid_from="2019-01-01")
    memory.add_fact("Maya", "partner_of", "Ana", valid_from="2022-01-01")
    memory.add_fact("Maya", "emergency_contact", value="call Ana")
    memory.add_note("Ana prefers email.")
    memory.add_note("Buy bananas.")
    memory.remove_note("email")
    erasure = memory.forget(entity="ana")
    assert (erasure.messages, erasure.note_entries) == (1, 1)
    assert held(memory, "Maya") == ["Bo", "Paris"]
    assert not any(word in "".join(stored(memory)) for word in ("Ana", "Porto"))
    assert memory.notes()[0].entries == ("Buy bananas.",)


def test_a_namesake_is_spared(memory):
    say(memory, "m1", "Sam lives in Oslo.")
    say(memory, "m2", "Sam works at Acme.", session="s2")
    other = memory.split("Sam", "Sam", messages="m2").added[0].subject_id
    (warning,) = memory.forget(entity=other).warnings
    assert memory.facts("Sam")[0].subject_id in warning
    assert held(memory, "Sam") == ["Oslo"]
    assert [message.id for message in memory.messages()] == ["m1"]


def test_an_entity_takes_those_that_were_merged_into_it(memory):
    say(memory, "m1", "Bobbikins lives in Oslo.")
    say(memory, "m2", "Robert works at Acme.", session="s2")
    memory.merge("Bobbikins", "Robert")
    memory.forget(entity="Robert")
    assert [row for row in stored(memory) if "tombstone" not in row] == []


def test_a_note_goes_with_its_past(memory):
    first = memory.add_note("The key is hunter2.", name="keys")
    memory.replace_note("hunter2", "Ask for the key.", name="keys")
    memory.add_note("Be brief.")
    memory.forget(note="keys")
    assert memory.notes(at=first.updated_at) == []
    assert [note.name for note in memory.notes()] == ["general"]


def test_a_queued_message_and_the_llms_cached_answers_go(store_url, scope, llm_server):
    llm_server.default = {"claims": []}
    with Memory(store_url, scope=scope, llm=llm_server.model) as memory:
        say(memory, "m1", "I live in Paris.")
        say(memory, "m2", "I live in Rome.", wait=False)
        assert "llm_cache" in "".join(stored(memory))
        memory.forget(message="m2")
        assert "llm_cache" not in "".join(stored(memory))
        assert memory.backlog().pending == 0


def test_a_scope_goes_in_steps_and_alone(memory, monkeypatch):
    monkeypatch.setattr(memory._store, "records_a_write", 2)
    neighbour = memory.in_scope(memory.scope + "-next")
    for one in (memory, neighbour):
        say(one, "m1", "I live in Paris.")
    assert memory.forget(everything=True).facts == 1
    assert [json.loads(row)["kind"] for row in stored(memory)] == ["tombstone"]
    assert held(neighbour, "Maya") == ["Paris"]
    memory.forget(everything=True, tombstones=False)
    assert memory.scope not in memory.scopes()
    assert say(memory, "m1", "I live in Paris.").messages_added == 1


@pytest.mark.parametrize("target", [{"message": "m1"}, {"entity": "Paris"}, {"everything": True}])
def test_a_dry_run_changes_nothing_and_tells_the_truth(memory, target):
    say(memory, "m1", "I live in Paris.")
    before = stored(memory), whole_timeline(memory)
    preview = memory.forget(**target, dry_run=True)
    assert (stored(memory), whole_timeline(memory)) == before
    assert preview.sample_messages[0].text == "I live in Paris."
    samples = {"sample_messages": (), "sample_facts": (), "sample_entities": ()}
    assert memory.forget(**target) == replace(preview, dry_run=False, **samples)


@pytest.mark.parametrize(
    ("target", "error"),
    [
        ({}, InputError),
        ({"session": ""}, InputError),
        ({"message": 1}, InputError),
        ({"everything": "no"}, InputError),
        ({"message": "m1", "everything": True}, InputError),
        ({"message": "m1", "tombstones": False}, InputError),
        ({"message": ["m1", "m9"]}, NotFoundError),
        ({"session": "s9"}, NotFoundError),
        ({"entity": "Nobody"}, NotFoundError),
        ({"note": "none"}, NotFoundError),
    ],
)
def test_an_unclear_request_erases_nothing(target, error):
    memory = Memory("memory://")
    say(memory, "m1", "Hello", wait=False)
    with pytest.raises(error):
        memory.forget(**target)
    assert len(memory.messages()) == 1


def test_a_file_that_cannot_be_scrubbed_is_reported_and_can_be_tried_again(tmp_path, monkeypatch):
    def busy():
        raise StoreUnavailableError("a long read")

    with Memory(tmp_path / "m.db") as memory:
        say(memory, "m1", "Hello", wait=False)
        with monkeypatch.context() as patch:
            patch.setattr(memory._store, "scrub", busy)
            assert "may stay" in memory.forget(message="m1").warnings[0]
        assert memory.forget(message="m1").warnings == ()


def test_the_command_shows_what_will_go_and_asks(cli):
    with Memory() as memory:
        say(memory, "m1", "I live in Paris. \x1b[2J")
        refused = cli("forget", "--message", "m1", typed="n\n")
        assert refused.exit_code == cli("forget", "--message", "m1").exit_code == cli("forget").exit_code == 1
        assert "Maya lives_in Paris" in refused.stderr
        assert "\x1b" not in refused.stderr
        assert json.loads(cli("forget", "--session", "s1", "--dry-run", "--json").stdout)["messages"] == 1
        assert memory.messages()
        assert "Erased 1 message, 1 fact" in cli("forget", "--message", "m1", typed="y\n").stdout
        assert not memory.messages()


def test_a_part_of_a_name_is_not_enough_to_erase_a_message_but_is_pointed_out(memory):
    say(memory, "m1", "My friend Grace Hopper lives in Boston.")
    say(memory, "m2", "The loan has a grace period of 30 days.", session="s2")
    erasure = memory.forget(entity="Grace Hopper")
    assert [message.id for message in memory.messages()] == ["m2"]
    assert erasure.warnings[0].endswith("forget them too: m2")


def test_a_name_that_is_only_in_a_queued_message_can_be_forgotten(memory):
    say(memory, "m1", "I had lunch with Priya.", wait=False)
    assert memory.forget(entity="Priya").messages == 1
    assert "forgotten" in say(memory, "m1", "Other words.").warnings[0]
