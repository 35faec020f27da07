import json

import pytest
from click.testing import CliRunner

from graphmem import Memory
from graphmem.cli import main


@pytest.fixture
def run(tmp_path):
    url = str(tmp_path / "m.db")
    with Memory(url, embedder="none") as memory:
        for text, time in [
            ("I live in Paris. \x1b[2J", "2020-01-05"),
            ("I moved to Berlin today.", "2022-03-10"),
        ]:
            memory.add([{"speaker": "Maya", "text": text, "time": time}])
    return lambda *arguments: CliRunner().invoke(main, [*arguments, "--url", url])


def test_search_shows_what_is_outdated_and_no_escapes(run):
    shown = run("search", "Paris").stdout
    assert "[no longer true: Maya lives in Paris" in shown
    assert "\x1b" not in shown
    (hit,) = json.loads(run("search", "lives", "--kind", "fact", "--json").stdout)
    assert hit["text"] == "Maya lives in Berlin (since 2022-03-10)"


def test_context(run):
    shown = run("context", "Paris").stdout
    assert shown.startswith("<graphmem-context>\n")
    assert "\x1b" not in shown
    assert json.loads(run("context", "Paris", "--budget", "60", "--json").stdout)["tokens"] <= 60


def test_reindex_brings_search_by_meaning(run):
    assert run("search", "Germany").stdout == "Nothing found.\n"
    assert run("reindex").stdout == "4 records embedded.\n"
    assert "Berlin" in run("search", "Germany", "--limit", "1").stdout
    assert run("reindex", "--all").stdout == "4 records embedded.\n"
