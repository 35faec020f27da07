"""The lint checks reach ingest/ and queries/ through their links, and they can fail."""

import os
import re
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

from tests.support.checkout import LINKS, PACKAGES, ROOT, copy_checkout, package_files

pytestmark = pytest.mark.slow


def check(checkout, tool, *arguments):
    command = [Path(sys.executable).with_name(tool), *arguments]
    environment = {**os.environ, "PYTHONPATH": str(checkout), "COLUMNS": "200"}
    return subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)


def test_the_import_check_sees_every_module():
    """It passes over a folder that has no __init__.py."""
    paths = [path.removesuffix(".py") for path in package_files(ROOT) if path.endswith(".py")]
    modules = {path.removesuffix("/__init__").replace("/", ".") for path in paths}
    assert grimp.build_graph("graphmem", cache_dir=None).modules == modules


@pytest.mark.parametrize(
    ("folder", "imported"),
    [
        ("ingest", "graphmem.queries"),
        ("queries", "graphmem.ingest"),
        ("queries", "graphmem.memory"),
        ("graphmem/stores", "graphmem.ingest"),
        ("graphmem/resolver", "graphmem.stores"),
        ("graphmem/server", "graphmem.stores"),
    ],
)
def test_an_import_in_the_wrong_direction_fails(tmp_path, folder, imported):
    (copy_checkout(tmp_path) / folder / "planted.py").write_text(f"def late():\n    import {imported}\n")
    done = check(tmp_path, "lint-imports", "--no-cache")
    assert done.returncode == 1
    assert f".planted -> {imported} " in done.stdout


@pytest.mark.parametrize(
    ("command", "complaint"),
    [(["ruff", "check", "--output-format=concise"], "F401"), (["mypy"], "no-untyped-def")],
)
def test_ruff_and_strict_mypy_cover_the_linked_folders(tmp_path, command, complaint):
    copy_checkout(tmp_path)
    for path in tmp_path.rglob("*.py"):
        path.write_text("")  # the real code would take mypy a minute
    for name in LINKS:
        (tmp_path / name / "planted.py").write_text("import os\n\n\ndef untyped(x):\n    return x\n")
    lines = [line for line in check(tmp_path, *command).stdout.splitlines() if complaint in line]
    assert [Path(line.split(":")[0]).parts[-2] for line in sorted(lines)] == list(LINKS)


def test_one_module_touches_the_environment():
    sources = [path for name in PACKAGES for path in (ROOT / name).rglob("*.py")]
    touching = {
        path.name for path in sources if re.search(r"os\.environ|getenv|envvar=", path.read_text("utf-8"))
    }
    assert touching == {"environment.py"}
