"""The queue, entity resolution and re-extraction, with an extractor that says what each test tells it to."""

import pytest

from graphmem import AmbiguousNameError, InputError, Memory, ModelError
from graphmem.ingest.extractors.base import PROJECT, Alias, Name, Reading, Statement
from graphmem.ingest.extractors.local import LocalExtractor
from graphmem.ingest.facts import exact
from graphmem.model.languages import language_of


@pytest.fixture
def script(monkeypatch):
    """From a message's text to its reading, or to a function of its context."""
    readings = {}

    def read(_, batch):
        for message, context in batch:
            reading = readings.get(message.text, Reading())
            yield reading(context) if callable(reading) else reading

    monkeypatch.setattr(LocalExtractor, "read", read)
    return readings


def says(subject, relation, target, **fields):
    names = [Name(name) if isinstance(name, str) else name for name in (subject, target)]
    return Reading([Statement(names[0], relation, names[1], (0, 1), **fields)])


def tell(memory, *texts, speaker="Maya", **options):
    start = len(memory.messages())
    turns = [
        {"speaker": speaker, "text": t, "time": f"2024-01-{n:02}", "id": t}
        for n, t in enumerate(texts, start + 1)
    ]
    return memory.add(turns, session="s", **options)


def objects(memory, *names, **clocks):
    return sorted(fact.object for fact in memory.facts(*names, **clocks))


def test_forms_of_one_name_are_one_entity(memory, script):
    script["a"] = says("Renata Voss", "works_at", "pellucid")
    script["b"] = says("Renata", "likes", "figs")
    script["c"] = says("Bo", "works_at", "Pellucid Health, Inc.")
    script["d"] = says("Cy", "works_at", "Pellucid DeepSea")
    tell(memory, "a", "b")
    before = memory.facts("Renata")[0].recorded_from
    tell(memory, "c", "d")
    assert objects(memory, "Renata Voss") == ["Pellucid Health, Inc.", "figs"]
    assert objects(memory, "Renata Voss", recorded_at=before) == ["figs", "pellucid"]
    assert sorted(fact.subject for fact in memory.facts(object="Pellucid")) == ["Bo", "Renata Voss"]


@pytest.mark.parametrize(
    ("relation", "first", "second"),
    [("lives_in", "New York", "NYC"), ("lives_in", "成都市", "成都"), ("likes", "figs", "fig")],
)
def test_another_spelling_restates_a_fact_and_ends_nothing(script, relation, first, second):
    script.update(a=says("Maya", relation, first), b=says("Maya", relation, second))
    with Memory("memory://") as memory:
        tell(memory, "a", "b")
        assert [(fact.object, len(fact.evidence)) for fact in memory.timeline(object=second)] == [(first, 2)]


def test_namesakes_stay_apart_and_a_bare_name_means_the_last_one_mentioned(memory, script):
    script["a"] = says(Name("Sam", "person", "sibling"), "lives_in", "Oslo")
    script["b"] = says(Name("Sam", "person", "work"), "lives_in", "Leeds")
    script["c"] = says("Sam", "likes", "figs")
    tell(memory, "a", "b", "c")
    with pytest.raises(AmbiguousNameError, match="sibling") as error:
        memory.facts("Sam")
    assert sorted(objects(memory, one) for one in error.value.candidates) == [["Leeds", "figs"], ["Oslo"]]


def test_a_speaker_is_not_a_stranger_with_the_same_first_name(memory, script):
    script["a"] = says("Sam Altmann", "works_at", "Globex")
    script["b"] = lambda context: says(context.speaker, "works_at", "Acme")
    tell(memory, "a")
    tell(memory, "b", speaker="Sam")
    assert (objects(memory, "Sam"), objects(memory, "Sam Altmann")) == (["Acme"], ["Globex"])


def test_naming_the_project_renames_it_and_a_second_project_stays_apart(memory, script):
    script["a"] = says(PROJECT, "uses", "Go")
    script["b"] = Reading(aliases=[Alias(PROJECT, "Tidepool", preferred=True)])
    script["c"] = Reading(
        says(PROJECT, "uses", "Rust").statements, aliases=[Alias(PROJECT, "Osprey", preferred=True)]
    )
    for text in "abc":
        tell(memory, text)
    assert sorted((fact.subject, fact.object) for fact in memory.facts()) == [
        ("Osprey", "Rust"),
        ("Tidepool", "Go"),
    ]
    assert objects(memory, "the project") == ["Rust"]


def test_an_extractor_sees_the_same_context_however_messages_are_batched(store_url, scope, script):
    seen = []

    def look(context):
        facts = [(k.subject.text, k.object.text, k.holds) for k in context.facts(context.speaker)]
        named = [[name.text for name in context.mentioned(message)] for message in context.recent]
        seen.append((facts, named, len(context.facts(Name("Oslo"), as_object=True))))
        return Reading()

    script.update(a=says("Maya", "lives_in", "Oslo"), b=says("Maya", "lives_in", "Rome"), c=look)
    with Memory(store_url, scope=scope) as memory:
        tell(memory, "a", "b", "c")
        for text in "abc":
            tell(memory.in_scope(scope + "-singly"), text)
    assert seen == [([("Maya", "Rome", True), ("Maya", "Oslo", False)], [["Oslo"], ["Rome"]], 1)] * 2


def test_an_assistant_makes_claims_only_if_switched_on(script):
    script["a"] = says("Maya", "lives_in", "Oslo")
    for claims_from, expected in (((), []), (["Assistant"], ["Oslo"])):
        with Memory("memory://", claims_from=claims_from) as memory:
            tell(memory, "a", speaker="assistant")
            assert (objects(memory), len(memory.messages())) == (expected, 1)


def test_a_message_that_fails_blocks_no_other_and_can_be_retried(memory, script):
    script.update(a=says("Maya", "likes", "figs"), b=lambda _: 1 / 0, c=says("Maya", "likes", "jazz"))
    report = tell(memory, "a", "b", "c")
    assert objects(memory) == ["figs", "jazz"]
    assert "message b is stored, but its extraction failed: ZeroDivisionError" in report.warnings
    assert [failure.message_id for failure in memory.backlog().failures] == ["b"]
    script["b"] = says("Maya", "likes", "rain")
    assert memory.process(retry=True).facts_added == 1
    assert memory.backlog().failed == 0


def test_without_a_model_messages_are_kept_and_adding_them_again_resumes(memory, script):
    def missing(_):
        raise ModelError("no pipeline")

    script["a"] = missing
    with pytest.raises(ModelError):
        tell(memory, "a")
    with pytest.raises(ModelError):
        memory.process()
    assert memory.backlog().pending == 1
    script["a"] = says("Maya", "likes", "figs")
    report = memory.add(memory.messages())
    assert (report.messages_known, report.facts_added, memory.backlog().pending) == (1, 1, 0)


def test_a_leased_scope_is_left_alone_and_a_message_is_extracted_once(memory, script):
    def race(_):
        script["a"] = says("Maya", "likes", "figs")
        assert memory.process_batch() is None
        memory.process()
        return says("Maya", "likes", "a second reading")

    script["a"] = race
    assert tell(memory, "a", wait=False).facts_added == 0
    memory.process_batch()
    assert (objects(memory), memory.backlog().failed) == (["figs"], 0)


def test_an_entity_that_another_writer_makes_meanwhile_is_not_made_twice(memory, script):
    def race(context):
        memory.add_fact("Maya", "likes", "jazz")
        return says(context.speaker, "likes", "figs")

    script["a"] = race
    tell(memory, "a")
    assert objects(memory, "Maya") == ["figs", "jazz"]


def test_a_message_that_kills_its_workers_is_set_aside(memory, script):
    def kill(_):
        raise KeyboardInterrupt

    script.update(a=kill, b=says("Maya", "likes", "figs"))
    tell(memory, "a", "b", wait=False)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            memory.process_batch(lease=0)
    memory.process_batch()
    assert (objects(memory), memory.backlog().failed) == (["figs"], 1)


def test_reextraction_keeps_history_and_the_users_corrections(memory, script):
    script.update(
        a=says("Maya", "likes", "fog"), b=says("Maya", "works_at", "NASA"), c=says("Maya", "owns", "Miso")
    )
    before = tell(memory, "a", "b", "c").added[0].recorded_from
    memory.retract_fact("Maya", "works_at", "NASA")
    script["a"] = says("Maya", "likes", "figs")
    assert memory.reextract().facts_added == 1
    assert objects(memory) == ["Miso", "figs"]
    assert objects(memory, recorded_at=before) == ["Miso", "NASA", "fog"]
    assert memory.facts("Maya", "owns")[0].recorded_from == before


def test_reextraction_takes_back_a_name_that_was_misread(memory, script):
    script["a"] = Reading(aliases=[Alias(Name("Maya"), "Mochi Bean", preferred=True)])
    script["b"] = says("Mochi Bean", "likes", "salmon")
    script["c"] = Reading(aliases=[Alias(Name("Barry"), "Baz", preferred=True)])
    script["d"] = says("Baz", "likes", "figs")
    tell(memory, "a", "b", "c", "d")
    assert [fact.subject for fact in memory.facts("Maya")] == ["Mochi Bean"]
    script["a"] = says("Maya", "likes", "tea")
    memory.reextract()
    assert [(fact.subject, fact.object) for fact in memory.facts("Maya")] == [("Maya", "tea")]
    assert (objects(memory, "Mochi"), objects(memory, "Mochi Bean")) == ([], ["salmon"])
    assert [(fact.subject, fact.object) for fact in memory.facts("Barry")] == [("Baz", "figs")]
    assert memory.reextract().facts_added == 0


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("我们用 Rust 和 SQLx", "zh"),
        ("测试用 cargo nextest run 跑", "zh"),
        ("I moved to 成都 last week", "en"),
        ("My name is 王小明", "en"),
        ("ok", "en"),
    ],
)
def test_each_message_has_its_own_language(text, language):
    assert language_of(text) == language


def test_trying_many_phrases_as_names_finds_the_known_ones_in_few_reads(script, monkeypatch):
    names, found = [f"Firm {number}" for number in range(500)], []

    def try_all(context):
        found.extend(one.text for n in range(1000) if (one := context.entity(f"firm {999 - n}")))
        return Reading()

    script["hello"] = try_all
    with Memory("memory://", embedder="none") as memory:
        memory._pipeline.add_exact(
            *(exact.request("holds", name, "located_in", "Oslo", None) for name in names)
        )
        reads, read = [], memory._store.read
        monkeypatch.setattr(memory._store, "read", lambda *arguments: reads.append(1) or read(*arguments))
        memory.add(["hello"])
    assert found == names[::-1]
    assert (
        len(reads) < 2 * len(names) + 30
    )  # an alias and an entity for each name; none for the other phrases


def test_a_place_is_not_the_relative_of_that_name(memory, script):
    script["brother"] = says("Maya", "sibling_of", Name("Jordan", "person", "brother"))
    script["moved"] = lambda context: says("Maya", "lives_in", context.entity("Jordan"))
    tell(memory, "brother", "moved")
    assert len({fact.object_id for fact in memory.facts("Maya")}) == 2


def test_a_write_that_waits_first_reads_what_is_queued_in_its_session(memory, script):
    order = []
    for text in ("elsewhere", "first", "second"):
        script[text] = lambda _, text=text: order.append(text) or Reading()
    memory.add(["elsewhere"], session="other", wait=False)
    tell(memory, "first", wait=False)
    tell(memory, "second")
    assert (order, memory.backlog().pending) == (["first", "second"], 1)


def test_every_fact_of_a_large_write_gets_a_vector(script, monkeypatch):
    monkeypatch.setattr("graphmem.ingest.facts.storing.LISTED_FACTS", 1)
    script["many"] = Reading([Statement(Name("Maya"), "likes", Name(one), (0, 1)) for one in ("tea", "figs")])
    with Memory("memory://") as memory:
        tell(memory, "many")
        assert memory.reindex() == 0


def test_a_worker_finds_pending_scopes_and_takes_a_batch_at_a_time(memory):
    memory.add(["Hello.", "Hello again.", "Goodbye."], wait=False)
    assert memory.scope in memory.scopes(pending=True)
    assert memory.process_batch(limit=2) is not None
    assert memory.backlog().pending == 1
    assert memory.process_batch() is not None
    assert memory.process_batch() is None
    assert memory.scope not in memory.scopes(pending=True)
    for bad in ({"limit": 0}, {"limit": "2"}, {"lease": -1}, {"lease": float("nan")}):
        with pytest.raises(InputError):
            memory.process_batch(**bad)
