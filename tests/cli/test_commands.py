"""The commands that state and read facts, as a user runs them."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from graphmem.cli import main
from tests.support.neo4j_server import free_port


@pytest.fixture
def run(tmp_path):
    def invoke(*arguments, status=0, url=str(tmp_path / "store.db")):
        result = CliRunner().invoke(main, [*arguments, "--url", url], catch_exceptions=False, color=True)
        assert result.exit_code == status, result.output
        return result

    return invoke


def test_the_demo_shows_a_timeline_and_can_be_run_again(run):
    shown = run("demo").stdout
    assert all(part in shown for part in ("Berlin", "Lisbon", "▒", "▶", "I moved to Lisbon last week"))
    assert run("demo").stdout == shown

    def objects(*arguments):
        return [
            fact["object"]
            for fact in json.loads(run("facts", *arguments, "--scope", "demo", "--json").stdout)
        ]

    assert objects("Maya", "lives_in", "--at", "2024-03-01") == ["Berlin"]
    assert objects("Maya", "lives_in") == ["Lisbon"]
    assert objects("Maya", "allergic_to", "--known-at", "2024-02-01") == ["peanuts"]
    assert objects("Maya", "allergic_to", "--at", "2024-02-01") == ["walnuts"]
    assert objects("--relation", "works_at", "--during", "2024-01-01", "2025-01-01") == ["Acme", "Globex"]
    assert run("check", "--scope", "demo").stdout == "No problems.\n"


def test_a_fact_is_retracted_by_its_id_and_that_is_undone(run):
    (fact,) = json.loads(run("add-fact", "Maya", "works_at", "Acme", "--json").stdout)["added"]
    command = run("retract-fact", fact["id"]).stdout.split("`")[1]
    assert json.loads(run("facts", "--json").stdout) == []
    assert "+ Maya works_at Acme" in run(*command.split()[1:]).stdout


def test_facts_can_be_stated_ended_retracted_and_explained(run):
    run("add-fact", "Maya", "works_at", "Acme", "--valid-from", "2021-03-01")
    assert (
        "- Maya works_at Acme"
        in run("add-fact", "Maya", "works_at", "Globex", "--valid-from", "2023-01-01").stdout
    )
    run("end-fact", "Maya", "works_at", "--at", "2024-01-01", "--reason", "laid off")
    assert "laid off" in run("why", "Maya", "works_at", "Globex").stdout
    run("retract-fact", "Maya", "works_at", "Globex")
    acme, globex = json.loads(run("timeline", "Maya", "--json").stdout)
    assert (acme["valid_from"], acme["status"], globex["status"]) == (
        "2021-03-01T00:00:00Z",
        "open",
        "retracted",
    )
    assert json.loads(run("why", globex["id"], "--json").stdout)["rule"] == "retracted"


def test_bars_line_up_under_chinese_names_and_text_cannot_steer_the_terminal(run):
    run("add-fact", "Maya", "likes", "成都", "--valid-from", "2020-01-01")
    run("add-fact", "Maya", "likes", "Oslo", "--valid-from", "2020-01-01")
    oslo, chengdu = run("timeline").stdout.splitlines()[1:3]
    assert oslo.partition("Oslo")[2] == chengdu.partition("成都")[2]
    run("add-fact", "Eve\x1b]0;owned\x07", "likes", "\x9b2Jfigs")
    for arguments in (["facts"], ["timeline"], ["facts", "--json"]):
        assert not any(control in run(*arguments).stdout for control in ("\x1b]", "\x07", "\x9b"))


def test_an_empty_answer_says_what_to_try(run):
    assert "graphmem ingest" in run("facts").stdout
    run("add-fact", "Maya", "likes", "figs")
    assert "graphmem timeline Maya" in run("facts", "Maya", "lives_in").stdout
    assert run("facts", "Nobody", "--json").stdout == "[]\n"


def test_each_fault_is_one_line_and_a_failing_status(run, tmp_path, neo4j_url):
    run("status", url=str(tmp_path / "newer.db"))
    with closing(sqlite3.connect(tmp_path / "newer.db")) as db:
        db.execute("PRAGMA user_version = 99")
    backwards = ["add-fact", "A", "r", "B", "--valid-from", "2022-01-01", "--valid-to", "2020-01-01"]
    faults = {
        "is not a date": run("facts", "--at", "soon", status=1),
        "must end after it starts": run(*backwards, status=1),
        "cannot reach Neo4j": run("facts", status=1, url=f"bolt://127.0.0.1:{free_port()}"),
        "user name or password": run(
            "facts", status=1, url=f"bolt://nobody:x@{neo4j_url.rpartition('@')[2]}"
        ),
        "newer graphmem": run("facts", status=1, url=str(tmp_path / "newer.db")),
        "unknown store": run("facts", status=1, url="postgres://localhost"),
    }
    for cause, result in faults.items():
        (line,) = result.stderr.splitlines()
        assert cause in line
    assert run("timeline", "--json").stdout == "[]\n"


def test_importing_help_and_reading_load_nothing_heavy(tmp_path):
    script = f"""
import sys
from graphmem.cli import main
for arguments in (["--help"], ["facts", "--url", {str(tmp_path / "store.db")!r}]):
    main(arguments, standalone_mode=False)
heavy = {{"spacy", "litellm", "numpy", "neo4j", "networkx", "fastapi", "mcp"}} & set(sys.modules)
sys.exit(", ".join(heavy) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_facts_are_imported_with_their_types_and_read_across_scopes(cli, no_embedder):
    table = "subject,relation,value\nNorthwind,seats,40\nNorthwind,price,19.90\n"
    refused = cli("add-facts", "-", "--scope", "team", typed=table + "Contoso,seats,\n")
    assert (refused.exit_code, refused.stderr[:18]) == (1, "graphmem: line 4: ")
    assert "No such file" in cli("add-facts", "missing.csv").stderr
    assert "2 facts added" in cli("add-facts", "-", "--scope", "team", typed=table).stdout
    cli("add-fact", "Northwind", "paid", "--value", "true", "--value-type", "boolean", "--scope", "a\x1b[2J")
    both = ("--scopes", "team", "--scopes", "a\x1b[2J")
    found = json.loads(cli("facts", *both, "--json").stdout)
    assert [(one["value"], one["value_type"]) for one in found] == [
        ("19.90", "decimal"),
        (40, "integer"),
        (True, "boolean"),
    ]
    for command in (["facts"], ["timeline"], ["changes"], ["entities"], ["search", "Northwind"]):
        shown = cli(*command, *both)
        assert ("[team] Northwind" in shown.stdout, "[a\ufffd[2J]" in shown.stdout) == (True, True), command
        assert shown.stderr == ""


def test_metadata_is_given_to_an_import_and_filters_reads(cli, no_embedder):
    for repo in "abc":
        cli("ingest", "-", "--metadata", f"repo={repo}", typed=json.dumps({"text": f"RQ suits {repo}."}))
    shown = cli("messages", "--where", "repo=a", "--where", "repo=c").stdout.splitlines()
    assert [line[-13:] for line in shown] == ['{"repo": "a"}', '{"repo": "c"}']
    block = cli("context", "RQ", "--where", "repo=b", "--project", "b").stdout
    assert [repo for repo in "abc" if f"suits {repo}" in block] == ["b"]
    assert "is not KEY=VALUE" in cli("search", "RQ", "--where", "repo").stderr
