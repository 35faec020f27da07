import zipfile

from tests.support.zips import zipped

INGEST = "/v1/scopes/maya/ingest?dry_run=true&time=2025-03-01"


def test_an_upload_is_read_whole_or_refused_by_name(http):
    twice = zipped([("a.txt", "Ana: Hello\n" * 20), ("a.txt", "Bo: Bye\n")], zipfile.ZIP_LZMA)
    assert http.post(INGEST, files={"file": ("up.zip", twice)}).json()["messages_read"] == 21

    damaged = twice[:44] + b"\xff" * 8 + twice[52:]
    (problem,) = http.post(INGEST, files={"file": ("up.zip", damaged)}).json()["problems"]
    assert problem["file"] == "up.zip/a.txt"

    refused = http.post(INGEST, files={"file": ("chat.txt", b"14/03/2024, 10:00 - Ana left\n")})
    assert refused.status_code == 422
    assert "chat.txt: it holds no message" in refused.json()["error"]["message"]
