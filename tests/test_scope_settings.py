"""A scope keeps its zone and its ontology, so that every process agrees."""

import io

import pytest

from graphmem import InputError, Memory, ScopeSettings, StoreVersionError
from graphmem.model.records import SCOPE_SETTING, Item
from graphmem.settings import Settings

pytestmark = pytest.mark.usefixtures("no_embedder")

ONE_CLUB = "[relations.plays_for]\none = true\n"


@pytest.fixture
def ontology(tmp_path):
    (tmp_path / "ontology.toml").write_text(ONE_CLUB)
    return tmp_path / "ontology.toml"


def another(memory, **options):
    """As a second process would open it. Nothing else shares a memory:// store."""
    return Memory._over(memory._store, memory.scope, Settings.load(scope=memory.scope, **options))


def sign(memory, club, year):
    return memory.add_fact("Maya", "plays_for", club, valid_from=f"{year}-01-01")


def test_a_process_without_the_file_follows_the_stored_ontology(memory, ontology):
    sign(another(memory, ontology=ontology, tz="Asia/Tokyo"), "Rovers", 2020)
    ontology.unlink()
    assert [fact.object for fact in sign(memory, "United", 2022).ended] == ["Rovers"]
    assert (memory.settings(), memory.check()) == (ScopeSettings(tz="Asia/Tokyo", ontology=ONE_CLUB), [])
    assert memory.in_scope(f"{memory.scope}-other").settings() == ScopeSettings()


def test_a_change_reaches_a_process_that_was_opened_with_something_else(memory, ontology):
    first = another(memory, ontology=ontology, tz="Asia/Tokyo")
    sign(first, "Rovers", 2020)
    with pytest.warns(RuntimeWarning, match="graphmem rebuild"):
        memory.configure(tz="UTC", ontology="")
    assert sign(first, "United", 2022).ended == ()
    assert first.settings() == memory.settings() == ScopeSettings()


def test_reading_with_an_ontology_stores_nothing(memory, ontology):
    reader = another(memory, ontology=ontology)
    assert (reader.facts(), reader.search("club"), reader.settings().ontology) == ([], [], ONE_CLUB)
    assert memory.scope not in memory.scopes()


def test_a_zone_is_kept_on_opening_and_replaces_only_its_own_scopes(tmp_path):
    Memory(tmp_path / "store.db", scope="bo", tz="Asia/Tokyo").close()
    Memory(tmp_path / "store.db", scope="maya", tz="Europe/Oslo").close()
    with Memory(tmp_path / "store.db", scope="maya", tz="America/Denver") as memory:
        for scope in ("bo", "cy"):
            sign(memory.in_scope(scope), "Rovers", 2020)
    with Memory(tmp_path / "store.db") as memory:
        zones = {scope: memory.in_scope(scope).settings().tz for scope in memory.scopes()}
    assert zones == {"bo": "Asia/Tokyo", "cy": "America/Denver", "maya": "America/Denver"}


def test_an_archive_carries_them_into_a_scope_that_has_only_settings(memory, ontology):
    archive = io.BytesIO()
    with Memory("memory://", ontology=ontology, tz="Asia/Tokyo") as source:
        sign(source, "Rovers", 2020)
        source.export(archive)
    memory.configure(tz="Europe/Oslo")
    memory.restore(io.BytesIO(archive.getvalue()))
    assert memory.settings() == ScopeSettings(tz="Asia/Tokyo", ontology=ONE_CLUB)


@pytest.mark.parametrize(("name", "value"), [("tz", "Mars/Olympus"), ("ontology", "colour = 1")])
def test_a_setting_that_cannot_be_used_is_named_not_restored_and_can_be_replaced(name, value):
    archive = io.BytesIO()
    with Memory("memory://") as memory:
        memory._write(lambda writer: writer.put([Item(SCOPE_SETTING, name, body={"value": value})]))
        with pytest.raises(StoreVersionError, match="graphmem configure"):
            memory.facts()
        memory.export(archive)
        with pytest.raises(InputError, match="damaged"):
            memory.in_scope("copy").restore(io.BytesIO(archive.getvalue()))
        memory.configure(tz="UTC", ontology="")
        assert memory.facts() == []


def test_forgetting_everything_erases_them_but_not_what_a_memory_was_opened_with(memory, ontology):
    opened = another(memory, ontology=ontology)
    sign(opened, "Rovers", 2020)
    opened.forget(everything=True)
    assert memory.settings() == ScopeSettings()
    sign(opened, "Rovers", 2020)
    assert sign(memory, "United", 2022).facts_ended == 1


def test_a_bad_setting_changes_nothing(memory, ontology):
    with pytest.raises(InputError, match="ontology"):
        memory.configure(tz="Asia/Tokyo", ontology=ontology.with_name("missing.toml"))
    with pytest.raises(InputError, match="say what to set"):
        memory.configure()
    assert memory.settings() == ScopeSettings()


def test_the_flag_and_the_variable_are_needed_once(cli, ontology, monkeypatch):
    cli("add-fact", "Maya", "plays_for", "Rovers", "--valid-from", "2020", "--ontology", ontology)
    assert "1 ended" in cli("add-fact", "Maya", "plays_for", "United", "--valid-from", "2022").stdout
    monkeypatch.setenv("GRAPHMEM_ONTOLOGY", str(ontology))
    cli("add-fact", "Bo", "plays_for", "Rovers", "--scope", "bo")
    monkeypatch.delenv("GRAPHMEM_ONTOLOGY")
    assert "  one = true" in cli("settings", "--scope", "bo").stdout
