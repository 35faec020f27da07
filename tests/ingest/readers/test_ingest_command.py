import json

import pytest
from click.testing import CliRunner

from graphmem import Memory
from graphmem.cli import main

CHAT = (
    "14/03/2024, 00:30 - Ana: I moved to Lisbon yesterday.\n"
    "14/03/2024, 00:31 - Bo: ok\n14/03/2024, 00:31 - Bo: ok\n14/03/2024, 00:32 - Bo: <Media omitted>\n"
)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_EMBEDDER", "none")
    return tmp_path / "store.db"


@pytest.fixture
def ingest(store):
    def ingest(*arguments, **options):
        command = ["ingest", *map(str, arguments), "--url", str(store)]
        return CliRunner().invoke(main, command, catch_exceptions=False, **options)

    return ingest


def test_a_run_reports_and_a_longer_export_adds_only_the_rest(ingest, write, store):
    first = ingest(write(CHAT), "--tz", "Asia/Tokyo")
    assert first.exit_code == 0
    assert "3 messages added, 0 known, 1 skipped (media: 1).\n1 fact added" in first.stdout
    again = json.loads(ingest("-", "--json", input=CHAT + "15/03/2024, 09:00 - Bo: ok\n").stdout)
    assert (again["messages_added"], again["messages_known"]) == (1, 3)
    with Memory(store) as memory:
        assert memory.facts("Ana", "lives_in")[0].valid_from.isoformat() == "2024-03-12T15:00:00+00:00"


def test_a_dry_run_shows_the_file_and_makes_no_store(ingest, write, store):
    result = ingest(write("03/04/2024, 10:00 - Ana: hi \x1b]0;title\x07\n"), "--dry-run")
    assert "whatsapp, 1 message" in result.stdout
    assert "2024-04-03 10:00 Ana: hi" in result.stdout
    assert "\x1b" not in result.output
    assert "--date-order" in result.stderr
    assert not store.exists()


def test_a_broken_record_sets_the_exit_status_and_the_rest_is_kept(ingest, write):
    result = ingest(
        write('{"text": "one"}\n{"text": \n{"text": "two"}\n', "log.jsonl"), "--time", "2024-01-01"
    )
    assert result.exit_code == 1
    assert "2 messages added" in result.stdout
    assert "log.jsonl:2: " in result.stderr


def test_an_unknown_format_lists_the_known_ones(ingest, write):
    result = ingest(write("Some prose.\nNo more."))
    assert result.exit_code == 1
    assert result.stderr.count("\n") == 1
    assert "whatsapp" in result.stderr


def test_an_estimate_calls_no_model(ingest, write, llm_server):
    result = ingest(write(CHAT), "--estimate", "--llm", llm_server.model)
    assert "Estimated LLM use: 1 call" in result.stdout
    assert not llm_server.requests


def test_an_interrupted_ingest_resumes(write, store):
    def interrupt(done):
        raise KeyboardInterrupt

    path = write("Assistant: ok\n" * 300, "2024-03-14.txt")
    with Memory(store) as memory:
        with pytest.raises(KeyboardInterrupt):
            memory.ingest(path, progress=interrupt)
        report = memory.ingest(path)
        assert 0 < report.messages_known < 300
        assert len(list(memory.messages())) == 300


def test_a_file_that_gives_no_message_sets_the_exit_status(ingest, write):
    result = ingest(write("14/03/2024, 00:32 - Bo: <Media omitted>\n"), "--dry-run")
    assert result.exit_code == 1
    assert "chat.txt: it holds no message" in result.stderr
