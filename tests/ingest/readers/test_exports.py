"""Zips and folders that an app made, with more in them than conversations."""

import io
import json
import zipfile

import pytest

from graphmem.errors import InputError
from tests.support.zips import zipped

UPLOAD = "Cy: I live in Rome.\nDi: I quit.\n"
MESSAGE = {"author": {"role": "user"}, "create_time": 1710000000, "content": {"parts": ["Hi"]}}
CHATGPT = json.dumps([{"id": "c", "current_node": "a", "mapping": {"a": {"message": MESSAGE}}}])
CLAUDE = json.dumps([{"chat_messages": [{"sender": "human", "text": "Hi", "created_at": "2025-03-01"}]}])
WHATSAPP = "[3/14/25, 9:12:07 AM] You: Hi\n"
MARKDOWN = "# WhatsApp Chat Export: Noor\n\n## March 14, 2025\n\n[9:12 AM] **You:** Hi\n"


@pytest.mark.parametrize("unpacked", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        {"conversations-000.json": CHATGPT, "export_manifest.json": "{}", "file-Ab12Cd-call.txt": UPLOAD},
        {"a/conversations.json": CHATGPT, "a/file_00001f-a.zip": zipped([("a.txt", UPLOAD)])},
        {"conversations.json": CLAUDE, "projects/1.json": json.dumps({"name": "Diary", "text": "I quit"})},
        {"chat.txt": WHATSAPP, "chat.md": MARKDOWN, "media/1-call.txt": UPLOAD},
        {"_chat.txt": WHATSAPP, "00000012-call.txt": UPLOAD},
    ],
    ids=["chatgpt", "uploaded zip", "claude", "whatsapp web", "whatsapp ios"],
)
def test_only_an_exports_conversations_are_read(write, read_source, tmp_path, files, unpacked):
    for name, content in files.items():
        write(content, name)
    result = read_source(tmp_path if unpacked else io.BytesIO(zipped(files.items())))
    assert result.said == [("user", "Hi")]
    assert not result.report.problems
    (warning,) = result.report.warnings
    assert f"{list(files)[-1]}: passed over" in warning


def test_ones_own_files_beside_an_unpacked_export_are_read(write, read_source):
    files = {"conversations.json": CHATGPT, "user.json": "{}", "call.txt": UPLOAD}
    for name, content in files.items():
        folder = write(content, name).parent
    assert len(read_source(folder).messages) == 3
    assert len(read_source(io.BytesIO(zipped(files.items()))).messages) == 1


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_members_of_one_name_are_all_read(read, compression):
    result = read(
        zipped([("a.txt", WHATSAPP), ("a.txt", UPLOAD), ("./a.txt", "Ed: Bye")], compression), "up.zip"
    )
    assert len(result.messages) == 4
    assert sorted(file.file.rpartition("/")[2] for file in result.report.files) == [
        "a (2).txt",
        "a (3).txt",
        "a.txt",
    ]


def test_a_damaged_or_unknown_compression_is_refused_by_name(read):
    data = bytearray(zipped([("a.txt", UPLOAD * 20)], zipfile.ZIP_LZMA))
    data[44:60] = b"\xff" * 16
    with pytest.raises(InputError, match=r"a\.txt: it cannot be read"):
        read(bytes(data))
    data[data.index(b"PK\x01\x02") + 10] = 9
    with pytest.raises(InputError, match=r"a\.txt: it is compressed with Deflate64"):
        read(bytes(data))
