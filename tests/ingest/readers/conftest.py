import json
from dataclasses import dataclass

import pytest

from graphmem.ingest.pipeline.importing import Import
from graphmem.model.values import Report


@dataclass
class Result:
    messages: list
    report: object

    @property
    def file(self):
        return self.report.files[0]

    @property
    def said(self):
        return [(message.speaker, message.text) for message in self.messages]

    @property
    def times(self):
        return [message.time.isoformat() for message in self.messages]

    @property
    def ids(self):
        return [message.id for message in self.messages]

    @property
    def sessions(self):
        return {message.session for message in self.messages}


class Collector:
    """Takes the pipeline's place, so that the readers are tested without extraction."""

    def add_stream(self, messages, progress):
        self.messages = list(messages)
        return Report()


@pytest.fixture(scope="session")
def read_source():
    def read_source(source, **options):
        collector = Collector()
        report = Import(source, **options).into(collector)
        return Result(collector.messages, report)

    return read_source


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or a JSON value under a name that may have folders."""

    def write(content, name="chat.txt"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1, ensure_ascii=False)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write, read_source):
    return lambda content, name="chat.txt", **options: read_source(write(content, name), **options)
