"""The manual says what the product does."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from graphmem import Memory
from graphmem.cli import main
from graphmem.model.ontology import load_ontology
from graphmem.resolver import RULES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "training/README.md"]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read(name), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"{page.parent.name}/{page.name}" not in read("README.md")
    ] == []


def test_every_command_method_and_relation_is_documented():
    assert [name for name in main.commands if f"`{name}`" not in read("docs/cli.md")] == []
    public = [name for name in dir(Memory) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"`{name}[`(]", read("docs/library.md"))] == []
    assert [name for name in load_ontology().relations if f"`{name}`" not in read("docs/ontology.md")] == []
    assert [name for name in RULES if f"`{name}`" not in read("docs/model.md")] == []


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/applications.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = blocks(page, "python")
    assert "assert" in example
    exec(example, {})


def test_the_commands_in_the_examples_run_and_the_readme_shows_real_output(monkeypatch):
    monkeypatch.setenv("GRAPHMEM_SCOPE", "demo")
    monkeypatch.setenv("COLUMNS", "100")
    shown = CliRunner().invoke(main, ["demo"]).stdout.splitlines()
    assert [line for line in blocks("README.md", "text")[0].splitlines() if line not in shown] == []
    lines = [
        line
        for page in ("README.md", "docs/cli.md")
        for block in blocks(page, "sh")
        for line in block.splitlines()
    ]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("graphmem ")]
    for command in [command for command in commands if command[0] not in ("serve", "ingest")]:
        assert CliRunner().invoke(main, command, catch_exceptions=False).exit_code == 0, command


def test_the_example_ontology_works_with_the_local_extractor(tmp_path):
    (tmp_path / "ontology.toml").write_text(blocks("docs/ontology.md", "toml")[0], encoding="utf-8")
    with Memory("memory://", ontology=tmp_path / "ontology.toml") as memory:
        memory.add([{"speaker": "Maya", "text": "I play for Benfica.", "time": "2023-01-01"}])
        memory.add([{"speaker": "Maya", "text": "I signed for Porto last week.", "time": "2024-01-15"}])
        assert [(f.object, f.status) for f in memory.timeline("Maya", "plays_for")] == [
            ("Benfica", "ended"),
            ("Porto", "open"),
        ]
