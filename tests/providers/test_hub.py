import os
import socket
import subprocess
import sys

import pytest

from graphmem.providers import hub

FETCH = "from graphmem.providers import hub; hub._REACH_SECONDS = 0.2; hub.model_file('some/model', 'a.json')"


def test_a_hub_that_never_answers_is_asked_once_and_the_error_says_what_to_do(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HOME": str(tmp_path)}
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        run = subprocess.run(
            [sys.executable, "-c", FETCH], env=others | own, capture_output=True, text=True, timeout=50
        )
        assert "set GRAPHMEM_MODELS=FOLDER" in run.stderr
        silent.setblocking(False)
        with silent.accept()[0] as asked:
            assert asked.recv(100).startswith(b"HEAD /some/model/")  # and no report of its own came first
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_folder_of_models_is_used_in_place_of_the_hub(monkeypatch, tmp_path):
    file = tmp_path / "some" / "model" / "tokenizer.json"
    file.parent.mkdir(parents=True)
    file.write_text("{}")
    monkeypatch.setenv("GRAPHMEM_MODELS", str(tmp_path))
    assert hub.model_file("some/model", "tokenizer.json") == file
