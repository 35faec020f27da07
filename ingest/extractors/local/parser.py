"""Parse English with spaCy: an installed pipeline, else one that is downloaded once into the user's cache."""

import asyncio
import importlib.util
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from graphmem import forks
from graphmem.errors import ModelError
from graphmem.providers.folders import cache_folder

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_VERSION = "3.8"
_CHANNEL = "conda-forge"
_TIMEOUT_SECONDS = 600
_PACKAGES = ("en_core_web_md", "en_core_web_lg", "en_core_web_sm")  # the first is the one that is downloaded

_lock = forks.Lock()  # a pipeline is not safe to share between threads


@lru_cache(maxsize=256)
def parse(text: str) -> "Doc":
    with _lock:
        return _pipeline()(text)


@cache
def _pipeline() -> "Language":
    return _load(_locate(_PACKAGES))


def _locate(packages: tuple[str, ...]) -> str | Path:
    best, *others = packages
    cached = cache_folder() / "spacy" / f"{best}-{_VERSION}"
    if importlib.util.find_spec(best):
        return best
    if cached.is_dir():
        return cached
    for package in others:
        if importlib.util.find_spec(package):
            return package
    try:
        _download_once(best, cached)
    except Exception as error:  # rattler's errors have no common base
        raise ModelError(
            f"spaCy's {best} is not installed and could not be downloaded ({_first_line(error)}); "
            f"install it with: python -m spacy download {best}"
        ) from error
    return cached


def _load(source: str | Path) -> "Language":
    import spacy

    try:
        return spacy.load(source, exclude=["ner"])
    except (OSError, ValueError, ImportError) as error:
        cure = "delete that folder" if isinstance(source, Path) else "install it again"
        raise ModelError(f"spaCy cannot load {source} ({_first_line(error)}); {cure}") from error


def _download_once(package: str, target: Path) -> None:
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if target.is_dir():
            return
        work = Path(f"{target}.partial")
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        try:
            # On a thread of its own, because the caller's may already be running an event loop.
            with ThreadPoolExecutor(1) as pool:
                pool.submit(asyncio.run, asyncio.wait_for(_fetch(package, work), _TIMEOUT_SECONDS)).result()
            (config,) = work.glob(f"package/site-packages/{package}/{package}-*/config.cfg")
            config.parent.rename(target)
        finally:
            shutil.rmtree(work, ignore_errors=True)


async def _fetch(package: str, work: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_to_path, extract
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress

    client = Client.default_client()
    (records,) = await Gateway(cache_dir=work / "index", client=client).query(
        [_CHANNEL], ["noarch"], [f"spacy-model-{package} {_VERSION}.*"], recursive=False
    )
    if not records:
        raise LookupError(f"{_CHANNEL} has no version {_VERSION} of it")
    record = max(records, key=lambda record: (record.version, record.build_number))
    archive = work / record.file_name
    print(f"Downloading spaCy's {package} ({(record.size or 0) / 1e6:.0f} MB), once", file=sys.stderr)
    console = Console(stderr=True)
    with Progress(
        BarColumn(),
        DownloadColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        bar = progress.add_task(package, total=record.size)
        download = asyncio.ensure_future(download_to_path(client, record.url, archive))
        while not download.done():
            await asyncio.wait([download], timeout=0.1)
            progress.update(bar, completed=archive.stat().st_size if archive.exists() else 0)
        download.result()
    digest, _ = extract(archive, work / "package")
    if digest != record.sha256:
        raise ValueError("its checksum is wrong")


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:160]
