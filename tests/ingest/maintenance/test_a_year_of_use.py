import runpy
from pathlib import Path

import pytest

from graphmem import Memory

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_embedder")]

EXAMPLE = Path(__file__).parents[3] / "examples" / "a_year_of_use.py"


def test_a_year_with_recall_fed_back_keeps_the_profile_small_and_true(capsys):
    memory = Memory("memory://")
    runpy.run_path(str(EXAMPLE))["play"](memory)
    printed = capsys.readouterr().out
    assert "104 messages" in printed
    assert "leaves out 0" not in printed
    assert memory.check() == []
