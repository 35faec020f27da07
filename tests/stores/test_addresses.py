"""Which store an address names, and that its password reaches no traceback."""

import asyncio
import io
import traceback
from pathlib import Path

import pytest
from click.testing import CliRunner
from rich.console import Console
from rich.traceback import Traceback

from graphmem import AsyncMemory, GraphmemError, InputError, Memory
from graphmem.cli import main
from tests.support.neo4j_server import free_port

SECRET = "hunter2" * 14  # longer than the strings that rich shows whole


def assert_keeps_the_secret(call):
    with pytest.raises((GraphmemError, KeyboardInterrupt)) as caught:
        call()
    error, console = caught.value, Console(file=io.StringIO(), width=400)
    trace = Traceback.extract(type(error), error, error.__traceback__, show_locals=True)
    console.print(
        *(node.render() for s in trace.stacks for f in s.frames for node in (f.locals or {}).values()),
        markup=False,
        highlight=False,
    )
    shown = [console.file.getvalue()]
    while error:
        shown += traceback.TracebackException.from_exception(error, capture_locals=True).format(chain=False)
        error = error.__cause__ or error.__context__
    assert "hunter2" not in "".join(shown)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "form",
    [
        "bolt://neo4j:{}@127.0.0.1:{port}",
        "neo4j://neo4j:{}@127.0.0.1:{port}",
        "bolt://neo4j:{}@127.0.0.1:port",
        "bolt://neo4j:[{}@127.0.0.1:{port}",
        "bolt://127.0.0.1:{port}/{}@127.0.0.1:{port}",
        "bolts://neo4j:{}@127.0.0.1:{port}",
        "neo4j:{}@127.0.0.1:{port}",
        "neo4j:{}@bolt://127.0.0.1:{port}",
    ],
)
def test_a_password_is_in_no_frame_or_cause(form, monkeypatch):
    port = free_port()
    assert_keeps_the_secret(lambda: Memory(form.format(SECRET, port=port)))
    assert_keeps_the_secret(lambda: Memory(form.format(SECRET, port=port), scope=""))
    assert_keeps_the_secret(lambda: asyncio.run(AsyncMemory(form.format(SECRET, port=port)).ping()))
    assert (
        "hunter2" not in CliRunner().invoke(main, ["facts", "--url", form.format(SECRET, port=port)]).output
    )
    monkeypatch.setenv("GRAPHMEM_URL", form.format(SECRET, port=port))
    assert_keeps_the_secret(Memory)
    assert list(Path().iterdir()) == []


def test_nor_is_one_that_the_server_refuses(neo4j_url, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_NEO4J_PASSWORD", SECRET)
    host = neo4j_url.rpartition("@")[2]
    assert_keeps_the_secret(lambda: Memory(f"bolt://nobody@{host}"))


def test_nor_when_connecting_is_interrupted(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("socket.socket.connect", interrupt)
    assert_keeps_the_secret(lambda: Memory(f"bolt://neo4j:{SECRET[:20]}@127.0.0.1:{free_port()}"))


@pytest.mark.parametrize(
    "address",
    [
        "localhost:7687",
        "localhost",
        "127.0.0.1",
        "[::1]:7687",
        "//localhost:7687/memory",
        "neo4j:a/b@localhost",
        "neo4j@localhost:7687",
        "example.databases.neo4j.io",
        "bolt:localhost",
        "bolt//localhost",
        " bolt://localhost",
        Path("bolt://localhost"),
        ":memory:",
    ],
    ids=str,
)
def test_a_url_without_its_scheme_is_not_taken_for_a_file(address):
    with pytest.raises(InputError, match="without its scheme"):
        Memory(address, connect=False)


@pytest.mark.parametrize("name", ["neo4j", "neo4j.db", "maya@example.com.db", "2024-06-17T09:00.db", "a/b:1"])
def test_a_files_name_is_a_file(name):
    Memory(name).close()
    assert Path(name).is_file()


def test_a_file_that_looks_like_a_server_opens_once_it_is_there(tmp_path):
    Memory(tmp_path / "team:2024").close()
    with Memory("team:2024") as memory:
        assert memory.scopes() == []
