"""A scratch copy of the project, for tests that build it or break it."""

import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("graphmem", "ingest", "queries")
LINKS = ("ingest", "queries")


def copy_checkout(target, *, links=True):
    """Without `links`, as git writes it on Windows: each link is a file that holds its destination."""
    for name in PACKAGES:
        shutil.copytree(
            ROOT / name, target / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for path in (ROOT / "pyproject.toml", ROOT / "README.md", ROOT / ".gitignore", *ROOT.glob("LICENSE*")):
        shutil.copy(path, target)
    if not links:
        for name in LINKS:
            (target / "graphmem" / name).unlink()
            (target / "graphmem" / name).write_text(f"../{name}")
    return target


def package_files(checkout):
    """Every file of the source, by the path at which it must be installed."""
    found = set()
    for name in PACKAGES:
        for path in (checkout / name).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                relative = path.relative_to(checkout).as_posix()
                found.add(relative if name == "graphmem" else f"graphmem/{relative}")
    return found - {f"graphmem/{name}" for name in LINKS}
