"""Where spaCy's pipelines come from. The download itself is replaced; other tests need the real one."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from graphmem.errors import ModelError
from graphmem.ingest.extractors import pipelines


@pytest.fixture
def fetches(monkeypatch, tmp_path):
    """A machine that has no pipeline. The list holds the downloads made."""
    made = []

    async def fetch(package, work):
        made.append(package)
        await asyncio.sleep(0.05)
        folder = work / "package/site-packages" / package
        folder.mkdir(parents=True)
        spacy.blank("en").to_disk(folder / f"{package}-3.8.0")

    monkeypatch.setenv("GRAPHMEM_CACHE", str(tmp_path))
    monkeypatch.setattr(pipelines, "_PACKAGES", {"en": ("en_best", "en_other")})
    monkeypatch.setattr(pipelines, "_loaded", {})
    monkeypatch.setattr(pipelines, "_fetch", fetch)
    return made


@pytest.mark.parametrize(
    ("language", "text", "verb"), [("en", "I moved", "moved"), ("zh", "我喜欢成都", "喜欢")]
)
def test_the_real_pipelines_parse_and_are_loaded_once(language, text, verb):
    assert pipelines.load_pipeline(language) is pipelines.load_pipeline(language)
    assert pipelines.load_pipeline(language)(text)[:].root.text == verb


def test_many_callers_download_once(fetches):
    with ThreadPoolExecutor(4) as pool:  # below the process's lock, as separate processes would be
        (folder,) = set(pool.map(pipelines._locate, [("en_best",)] * 4))
    assert fetches == ["en_best"] and (folder / "config.cfg").exists()


def test_it_downloads_from_inside_an_event_loop(fetches):
    async def agent():
        return pipelines.load_pipeline("en")

    assert asyncio.run(agent()).lang == "en"


def test_an_installed_pipeline_needs_no_download(fetches, tmp_path, monkeypatch):
    (tmp_path / "en_other.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert (pipelines._locate(("en_best", "en_other")), fetches) == ("en_other", [])


def test_offline_the_error_says_what_to_install_and_nothing_is_left(fetches, monkeypatch, tmp_path):
    async def offline(package, work):
        (work / "half.conda").touch()
        raise OSError("no route to host\nand much more")

    monkeypatch.setattr(pipelines, "_fetch", offline)
    with pytest.raises(ModelError, match=r"\(no route to host\).*python -m spacy download en_best\Z"):
        pipelines.load_pipeline("en")
    assert [path for path in (tmp_path / "spacy").iterdir() if path.suffix != ".lock"] == []


def test_a_damaged_download_is_named(fetches, tmp_path):
    (tmp_path / "spacy/en_best-3.8").mkdir(parents=True)
    with pytest.raises(ModelError, match="delete that folder"):
        pipelines.load_pipeline("en")
