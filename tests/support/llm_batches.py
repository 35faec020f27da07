"""Messages, contexts and claims for calling the LLM extractor without the pipeline."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

from graphmem.ingest.extractors.base import Known, Name
from graphmem.model.values import Message

NOW = datetime(2024, 6, 17, 9, tzinfo=UTC)
MAYA = Name("Maya", "person", id="maya")


@dataclass
class FixedContext:
    speaker: Name = MAYA
    speaks: bool = True
    before: list = field(default_factory=list)
    recent: list = field(default_factory=list)
    names: dict = field(default_factory=lambda: {"maya": MAYA})
    known: list = field(default_factory=list)

    def entity(self, name):
        return self.names.get(name.lower())

    def facts(self, entity, *, as_object=False):
        return [fact for fact in self.known if entity == (fact.object if as_object else fact.subject)]

    def knowing(self, relation, name, *aliases):
        entity = Name(name, id=name)
        self.names |= {alias.lower(): entity for alias in (name, *aliases)}
        self.known.append(Known(MAYA, relation, entity, "open", True))
        return self


def message(text, id="m", **fields):
    return Message(**{"id": id, "speaker": "Maya", "role": "user", "text": text, "time": NOW, **fields})


def claim(quote, relation, object="", **fields):
    return {"message": 1, "quote": quote, "subject": "I", "relation": relation, "object": object, **fields}


def numbered(request):
    """The number and text of each message that a request asks about."""
    lines = map(json.loads, request.user.splitlines())
    return [(line[0], line[2]) for line in lines if isinstance(line, list) and line[0]]
