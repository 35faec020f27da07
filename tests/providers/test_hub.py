import socket

import pytest
from huggingface_hub import constants

from graphmem import ModelError
from graphmem.providers import hub


def test_a_hub_that_never_answers_is_asked_once_and_the_error_says_what_to_do(monkeypatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(hub, "_REACH_SECONDS", 0.2)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with pytest.raises(ModelError, match=r"could not be downloaded .* set GRAPHMEM_MODELS=FOLDER"):
            hub.model_file("some/model", "tokenizer.json")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_folder_of_models_is_used_in_place_of_the_hub(monkeypatch, tmp_path):
    file = tmp_path / "some" / "model" / "tokenizer.json"
    file.parent.mkdir(parents=True)
    file.write_text("{}")
    monkeypatch.setenv("GRAPHMEM_MODELS", str(tmp_path))
    assert hub.model_file("some/model", "tokenizer.json") == file
