import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from graphmem import Memory
from graphmem.errors import ModelError, StoreVersionError
from graphmem.providers.embedding import HostedEmbedder, get_embedder

TEXTS = ["Our golden retriever keeps shedding.", "The train was late again."]


class Embeddings(BaseHTTPRequestHandler):
    """Speaks OpenAI's protocol, and knows only dogs from the rest."""

    sizes, too_many = [], ""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        self.sizes.append(len(texts))
        if len(texts) > 10:
            return self.reply(400, {"error": {"message": self.too_many}})
        vectors = [[1, 0, 0] if "dog" in text or "retriever" in text else [0, 1, 0] for text in texts]
        data = [{"object": "embedding", "index": index, "embedding": v} for index, v in enumerate(vectors)]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        return self.reply(200, {"object": "list", "model": "dogs", "data": data, "usage": usage})

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def hosted(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Embeddings) as server:
        threading.Thread(target=server.serve_forever).start()
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        yield "openai/dogs"
        server.shutdown()


def best(memory, query):
    return memory.search(query, kind="message")[0].text


def test_a_vector_does_not_depend_on_its_batch():
    embedder = get_embedder("local")
    assert (embedder.embed(TEXTS)[0] == embedder.embed(TEXTS[:1])[0]).all()
    assert [len(rows) for rows in embedder.embed(["", "One.", "One. Two! 三。", "Go. " * 200])] == [
        1,
        1,
        4,
        9,
    ]


def test_keywords_work_without_the_model_and_reindex_catches_up(tmp_path):
    url = str(tmp_path / "m.db")
    with Memory(url, embedder=f"onnx:{tmp_path}") as memory:
        with pytest.warns(RuntimeWarning, match="keywords alone"):
            memory.add([{"text": text} for text in TEXTS])
        assert best(memory, "trains") == TEXTS[1]
        with pytest.raises(ModelError, match=r"no model\.onnx"):
            memory.reindex()
    with Memory(url) as memory:
        assert memory.search("dog", kind="message") == []
        assert memory.reindex() >= 2
        assert memory.reindex() == 0
        assert best(memory, "dog") == TEXTS[0]


@pytest.mark.parametrize("store_url", ["sqlite", "neo4j"], indirect=True)
def test_another_model_is_refused_until_reindexed(store_url, scope, hosted):
    with Memory(store_url, scope=scope) as old, Memory(store_url, scope=scope, embedder=hosted) as new:
        old.add([{"text": text} for text in TEXTS])
        assert best(old, "dog") == TEXTS[0]
        with pytest.raises(StoreVersionError, match="graphmem reindex"):
            new.search("dog")
        with pytest.raises(StoreVersionError, match="graphmem reindex"):
            new.add([{"text": "More."}])
        new.reindex()
        assert best(new, "dog") == TEXTS[0]
        with pytest.raises(StoreVersionError):
            old.search("dog")


@pytest.mark.parametrize(
    ("refusal", "sizes"),
    [("batch size is invalid, it should not be larger than 10.", [10, 10, 6]), ("no", [6, 6, 6, 6, 2])],
)
def test_a_hosted_embedders_limit_is_learned(hosted, monkeypatch, refusal, sizes):
    monkeypatch.setattr(Embeddings, "too_many", refusal)
    embedder = HostedEmbedder(hosted)
    assert [rows[0][0] for rows in embedder.embed(TEXTS * 13)] == [1, 0] * 13
    Embeddings.sizes.clear()
    embedder.embed(TEXTS * 13)
    assert Embeddings.sizes == sizes


def test_the_runtime_keeps_no_telemetry(tmp_path):
    script = (
        "from graphmem.providers.embedding import get_embedder\n"
        "assert get_embedder('local').embed(['Hello.'])"
    )
    assert get_embedder("local").embed(["Downloaded."])
    # None of our environment, since onnxruntime is silent of its own accord wherever it detects CI.
    environment = {"HF_HUB_CACHE": HF_HUB_CACHE, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))  # its device id and its queue of events
