import pytest
from click.testing import CliRunner

from graphmem.cli import main


@pytest.fixture(autouse=True)
def _no_embedder(monkeypatch):
    """Tests that are about vectors name an embedder themselves."""
    monkeypatch.setenv("GRAPHMEM_EMBEDDER", "none")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command on a SQLite file, which `Memory()` opens too."""
    monkeypatch.setenv("GRAPHMEM_URL", str(tmp_path / "cli.db"))
    return lambda *words, typed=None: CliRunner().invoke(main, list(map(str, words)), input=typed)
