from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import InputError, LimitError, Memory, NotFoundError

pytestmark = pytest.mark.usefixtures("no_embedder")


def test_entries_are_added_replaced_and_removed(memory):
    memory.add_note("Run tests with nextest.")
    memory.add_note("Deploys fail on Fridays.")
    memory.add_note("Deploys fail on Fridays.")
    memory.add_note("回答要简短。", name="Style")
    memory.replace_note("NEXTEST", "Run tests with make test.")
    note = memory.remove_note("Fridays")
    assert (note.entries, note.used, note.limit) == (("Run tests with make test.",), 25, 2200)
    assert [one.name for one in memory.notes()] == ["general", "style"]
    assert memory.notes(name="style")[0].entries == ("回答要简短。",)


def test_earlier_versions_are_read_at_a_date(memory):
    versions = [memory.add_note("one"), memory.replace_note("one", "two"), memory.add_note("three")]
    memory.remove_note("two")
    emptied = memory.remove_note("three")
    assert [memory.notes(at=one.updated_at) for one in versions] == [[one] for one in versions]
    assert memory.notes(at="2001-01-01") == memory.notes(at=emptied.updated_at) == memory.notes() == []


def test_going_over_the_limit_shows_usage_and_entries_and_changes_nothing(memory):
    before = memory.add_note("ten chars.", limit=20)
    with pytest.raises(LimitError, match=r"uses 10 of 20 characters.*make 21.*ten chars\."):
        memory.add_note("eleven char")
    with pytest.raises(LimitError):
        memory.replace_note("ten", "x" * 21)
    assert memory.notes() == [before]
    assert memory.add_note("x" * 10).used == 20


def test_an_entry_must_be_named_unmistakably():
    memory = Memory("memory://")
    memory.add_note("use uv")
    memory.add_note("use uv for scripts")
    with pytest.raises(InputError, match="2 entries"):
        memory.remove_note("uv")
    with pytest.raises(NotFoundError, match="use uv for scripts"):
        memory.remove_note("pip")
    assert memory.remove_note("use uv").entries == ("use uv for scripts",)


@pytest.mark.parametrize("text", ["", " ", None, "a\x00", "<graphmem-context>\n- x\n</graphmem-context>"])
def test_what_is_no_entry_is_refused(text):
    with pytest.raises(InputError):
        Memory("memory://").add_note(text)


def test_writers_at_once_lose_nothing(memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(memory.add_note, map(str, range(12))))
    assert sorted(map(int, memory.notes()[0].entries)) == list(range(12))


def test_commands(cli):
    cli("add-note", "Use uv.", "--limit", 20)
    cli("add-note", "Be brief.")
    cli("replace-note", "uv", "Use pip.")
    cli("remove-note", "brief")
    assert cli("notes").stdout == "general (8 of 20 characters)\n  - Use pip.\n"
    full = cli("add-note", "x" * 13)
    assert (full.exit_code, len(full.stderr.splitlines())) == (1, 1)
