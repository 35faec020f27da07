"""A message's metadata is stored, returned, read from files, and forgotten."""

import io
import json
from datetime import date
from pathlib import Path

import pytest

from graphmem import InputError, LimitError, Memory

pytestmark = pytest.mark.usefixtures("no_embedder")

METADATA = {"repo": "账单", "pr": 42, "draft": False, "labels": ["a", 1.5], "ci": {"ok": None}}


def test_it_comes_back_as_it_was_given_also_from_an_archive(memory):
    given = json.loads(json.dumps(METADATA))
    memory.add([{"text": "We went with RQ.", "metadata": given}, "Fine."], wait=False)
    given["labels"].clear()
    memory.messages()[0].metadata.clear()
    assert [message.metadata for message in memory.messages()] == [METADATA, {}]
    assert memory.search("RQ")[0].metadata == METADATA
    memory.export(archive := io.BytesIO())
    (copy := memory.in_scope(f"{memory.scope}-copy")).restore(io.BytesIO(archive.getvalue()))
    assert set(copy.messages()) == set(memory.messages())


def test_a_known_message_gains_metadata_but_never_loses_or_changes_it(memory):
    def add(**more):
        return memory.add([{"id": "m", "text": "We went with RQ.", **more}], wait=False)

    add()
    assert memory.search("RQ", where={"repo": "a"}) == []
    assert add(metadata={"repo": "a"}).messages_corrected == 1
    assert add().warnings == ()
    assert "other metadata" in add(metadata={"repo": "b"}).warnings[0]
    assert [hit.id for hit in memory.search("RQ", where={"repo": "a"})] == ["m"]


def cyclic():
    loop = {}
    loop["self"] = loop
    return loop


@pytest.mark.parametrize(
    ("metadata", "error", "cause"),
    [
        ("repo=a", InputError, "must be a mapping"),
        ({1: "a"}, InputError, "a key of metadata must be text"),
        ({"due": date(2025, 1, 1)}, InputError, r"metadata\['due'\] is of the type date"),
        ({"a": ["\0"]}, InputError, "NUL"),
        ({"a": float("inf")}, InputError, "finite"),
        ({"a": 2**64}, LimitError, "64 bits"),
        ({"a": ["x" * 9000] * 2}, LimitError, "the limit is 16,000"),
        (dict.fromkeys(map(str, range(65))), LimitError, "the limit is 64"),
        (cyclic(), LimitError, "nested"),
    ],
)
def test_what_cannot_be_kept_is_refused(metadata, error, cause):
    with Memory("memory://") as memory:
        with pytest.raises(error, match=f"^message 2: .*{cause}"):
            memory.add(["Hi", {"text": "Hello", "metadata": metadata}])
        assert memory.messages() == []


@pytest.mark.parametrize(
    "wrap", [lambda rows: "\n".join(map(json.dumps, rows)), lambda rows: json.dumps({"messages": rows})]
)
def test_files_give_metadata_and_a_bad_one_does_not_cost_the_message(wrap):
    rows = [
        {"role": "user", "content": f"Hi {n}", "metadata": one}
        for n, one in enumerate([METADATA, "odd", None])
    ]
    with Memory("memory://") as memory:
        added = {"repo": "other", "team": "core"}
        report = memory.ingest(io.BytesIO(wrap(rows).encode()), time="2024-01-01", metadata=added)
        assert [message.metadata for message in memory.messages()] == [added | METADATA, added, added]
        assert any("without their own metadata" in warning for warning in report.warnings)


def test_forgetting_leaves_none_of_it(memory, store_url):
    memory.add(
        [
            {"id": "a", "text": "The call went well.", "metadata": {"crm": {"customers": ["Zyxwind"]}}},
            {"id": "b", "text": "So did this one.", "metadata": {"ticket": "QQQ-17"}},
            {"id": "c", "text": "And this one.", "metadata": {"ticket": "kept"}},
        ],
        wait=False,
    )
    assert memory.search("one", where={"ticket": "QQQ-17"})
    memory.forget(entity="Zyxwind")
    memory.forget(message="b")
    assert [message.id for message in memory.messages()] == ["c"]
    assert memory.search("one", where={"ticket": "QQQ-17"}) == []
    memory.export(left := io.BytesIO())
    files = Path(store_url).parent.glob("graphmem.db*") if store_url.endswith(".db") else ()
    everything = b"".join([left.getvalue(), *map(Path.read_bytes, files)])
    assert [word for word in (b"Zyxwind", b"QQQ-17", b"kept") if word in everything] == [b"kept"]
