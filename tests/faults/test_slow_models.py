"""No operation calls a hosted embedder or an LLM while it keeps writers out."""

import io
import json
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest

from graphmem import Memory
from graphmem.providers import embedding, llm
from tests.support.llm_batches import claim, numbered

MOVED = {"id": "m2", "speaker": "Maya", "time": "2024-06-17", "text": "I moved to Berlin last week."}


class Provider:
    """Stands in for LiteLLM. At each call, another thread must be able to write."""

    ContextWindowExceededError = ContentPolicyViolationError = BadRequestError = type(
        "Refused", (Exception,), {}
    )
    UnprocessableEntityError = Timeout = BadRequestError

    def __init__(self, memory):
        self.memory, self.calls, self.under_lock, self.model_cost = memory, set(), [], {}

    def _called(self, what):
        self.calls.add(what)
        writer = threading.Thread(target=self.memory._write, args=(lambda _: None,), daemon=True)
        writer.start()
        writer.join(0 if self.under_lock else 20)
        if writer.is_alive():
            self.under_lock.append(what)

    def embedding(self, *, input, **_):
        self._called("embedder")
        return SimpleNamespace(
            data=[{"index": n, "embedding": [1.0, len(text)]} for n, text in enumerate(input)]
        )

    def completion(self, *, messages, **_):
        self._called("llm")
        claims = [
            claim(text, "lives_in", "Paris" if "Paris" in text else "Berlin", message=number)
            for number, text in _numbered(messages[-1]["content"])
        ]
        said = SimpleNamespace(content=json.dumps({"claims": claims, "observations": [], "statements": []}))
        return SimpleNamespace(choices=[SimpleNamespace(message=said, finish_reason="stop")])


def _numbered(prompt):
    """The messages that a prompt for extraction asks about. Other prompts have none."""
    with suppress(ValueError, IndexError):
        return numbered(SimpleNamespace(user=prompt))
    return []


def operations(memory):
    """The methods that write or use a model, called so that they do their work."""

    def restore():
        memory.export(archive := io.BytesIO())
        memory.in_scope(f"{memory.scope}-copy").restore(io.BytesIO(archive.getvalue()))

    def fact():
        return memory.facts("Maya", "lives_in")[0]

    def queue(text):
        memory.add([{"speaker": "Tom", "text": text}], wait=False)

    hosted = bool(memory.info().llm)
    return {
        "add": lambda: memory.add([{**MOVED, "id": "m1", "time": "2020-01-01", "text": "I live in Paris."}]),
        "ingest": lambda: memory.ingest(io.BytesIO(json.dumps(MOVED).encode()), name="chat.jsonl"),
        "process": lambda: (queue("I live in Paris."), memory.process()),
        "process_batch": lambda: (queue("I moved to Berlin last week."), memory.process_batch()),
        "reextract": memory.reextract,
        "add_fact": lambda: [
            memory.add_fact("Maya", "likes", what) for what in ("tea", "jazz", "figs", "rain")
        ],
        "end_fact": lambda: memory.end_fact("Maya", "likes", "tea"),
        "retract_fact": lambda: memory.retract_fact("Maya", "likes", "jazz"),
        "search": lambda: memory.search("home"),
        "ask": lambda: [memory.ask(text, use_llm=hosted) for text in ("When did Maya paint?", "Why so?")],
        "context": lambda: memory.context("plan my weekend"),
        "digest": memory.digest,
        "pin": lambda: memory.pin(fact()),
        "unpin": lambda: memory.unpin(fact()),
        "add_note": lambda: memory.add_note("Be brief."),
        "replace_note": lambda: memory.replace_note("brief", "Be kind."),
        "remove_note": lambda: memory.remove_note("kind"),
        "merge": lambda: memory.merge("Tom", "Maya"),
        "split": lambda: memory.split("Maya", "Tom"),
        "consolidate": lambda: memory.consolidate(budget=50_000 if hosted else 0, everything=True),
        "restore": restore,
        "forget": lambda: memory.forget(message="m1"),
        "rebuild": memory.rebuild,
        "reindex": lambda: memory.reindex(everything=True),
        "check": memory.check,
    }


@pytest.mark.slow
@pytest.mark.parametrize("model", ["", "hosted/chat"])
def test_every_operation_leaves_the_store_free_while_it_waits_for_a_model(
    store_url, scope, model, monkeypatch
):
    with Memory(store_url, scope=scope, embedder="hosted/vectors", llm=model) as memory:
        provider = Provider(memory)
        monkeypatch.setattr(llm, "load_litellm", lambda: provider)
        monkeypatch.setattr(embedding, "_embedders", {})
        for name, operation in operations(memory).items():
            operation()
            assert provider.under_lock == [], name
            if name == "ingest":
                assert (len(memory.timeline()), memory.reindex()) == (2, 0), "each new fact has its vector"
        assert provider.calls == ({"embedder", "llm"} if model else {"embedder"})
