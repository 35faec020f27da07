"""Have an LLM answer an open question from retrieved evidence, and keep only what its citations bear out."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from graphmem.model.records import FactRow, MessageRow
from graphmem.model.values import Evidence, Fact, Usage
from graphmem.providers.llm import LLM, LLMError, Meter
from graphmem.providers.llm_replies import find_json
from graphmem.queries.ask.passages import told
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Question
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Clocks, Selection, holds, select
from graphmem.queries.graph.edges import with_evidence
from graphmem.queries.search import Hit
from graphmem.queries.search.searcher import Searcher
from graphmem.replay import Entry
from graphmem.stores import Reader

HITS = 12
OWN_FACTS = 40
LONGEST_SOURCE = 1200
SHORTEST_QUOTE = 4
MAX_TOKENS = 1024

_CHECKABLE = re.compile(r"\d+|(?<=[a-z,] )[A-Z]\w+")


class _Citation(msgspec.Struct):
    source: int
    quote: str


class _Statement(msgspec.Struct):
    text: str
    citations: list[_Citation]


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


_CITATIONS = {"type": "array", "items": _object(source={"type": "integer"}, quote={"type": "string"})}
_SCHEMA = _object(
    statements={"type": "array", "items": _object(text={"type": "string"}, citations=_CITATIONS)}
)


class _Source(NamedTuple):
    text: str
    fact: Fact | None = None
    hit: Hit | None = None
    message: MessageRow | None = None

    def evidence(self, quote: str) -> tuple[Evidence, ...]:
        if self.message:
            return (
                told(
                    self.message, quote if quote in self.message.text else self.message.text[:LONGEST_SOURCE]
                ),
            )
        return self.fact.evidence if self.fact else ()


def generated(question: Question, searcher: Searcher, say: Phrasing, llm: LLM, meter: Meter) -> Answer:
    hits = [
        hit
        for kind in ("fact", "message")
        for hit in searcher.search(question.text, limit=HITS, kind=kind, now=question.present)
    ]
    sources = searcher.read(lambda reader: _sources(reader, question, hits, say))
    if not sources:
        return Answer(text=say("unknown"), known=False)
    system = Path(__file__).with_name("prompt.txt").read_text(encoding="utf-8")
    system += f"\nAnswer with one JSON object that fits this schema: {json.dumps(_SCHEMA)}"
    numbered = [{"source": number, "text": source.text} for number, source in enumerate(sources, 1)]
    user = {"today": str(say.now.date()), "question": question.text, "sources": numbered}
    reply = llm.complete(
        system, json.dumps(user, ensure_ascii=False), MAX_TOKENS, schema=_SCHEMA, meter=meter
    )
    found = find_json(reply.text, _SCHEMA)
    if not found:
        raise LLMError(f"{llm.model} did not answer with the JSON that was asked for", reply.usage)
    statements = found.value["statements"]
    kept = [checked for raw in statements if (checked := _checked(raw, sources, question.text))]
    usage = reply.usage + Usage(dropped=len(statements) - len(kept))
    return _answer(kept, sources, usage) if kept else Answer(text=say("unknown"), known=False, usage=usage)


def _sources(reader: Reader, question: Question, hits: list[Hit], say: Phrasing) -> list[_Source]:
    """What search found, and what holds of those named: a preference seldom shares words with a question."""
    ids = tuple(one for named in question.names for one in named.ids)
    own = (
        select(
            reader, say.ontology, Selection(ids), Clocks(), lambda row: holds(row, say.now), evidence=False
        )
        if ids
        else []
    )
    rows = reader.find(FactRow, *({"id": hit.id} for hit in hits if hit.kind == "fact"))
    entries = [*own[-OWN_FACTS:], *(Entry(row, []) for row in sorted(rows, key=lambda row: row.id))]
    sources = [
        _Source(say.line(fact)[:LONGEST_SOURCE], fact)
        for fact in with_evidence(reader, entries, Clocks()).values()
    ]
    messages = {
        m.id: m for m in reader.find(MessageRow, *({"id": h.id} for h in hits if h.kind == "message"))
    }
    for hit in hits:
        if hit.kind == "message" and (message := messages.get(hit.id)):
            note = f" [outdated: {hit.outdated}]" if hit.outdated else ""
            text = f"{say.day(message.time)} {message.speaker}: {message.text[:LONGEST_SOURCE]}{note}"
            sources.append(_Source(text, hit=hit, message=message))
    return sources


def _checked(raw: object, sources: list[_Source], question: str) -> _Statement | None:
    """Each quote must be in its source, and each name and number in a cited source or in the question."""
    try:
        statement = msgspec.convert(raw, _Statement, strict=False)
    except msgspec.ValidationError:
        return None
    valid = [
        citation
        for citation in statement.citations
        if 1 <= citation.source <= len(sources)
        and len(citation.quote.strip().encode()) >= SHORTEST_QUOTE
        and _plain(citation.quote) in _plain(sources[citation.source - 1].text)
    ]
    cited = " ".join([question, *(sources[citation.source - 1].text for citation in valid)]).casefold()
    confirmed = all(word.casefold() in cited for word in _CHECKABLE.findall(statement.text))
    return (
        _Statement(statement.text.strip(), valid) if valid and confirmed and statement.text.strip() else None
    )


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


def _answer(statements: list[_Statement], sources: list[_Source], usage: Usage) -> Answer:
    order = list(dict.fromkeys(citation.source for one in statements for citation in one.citations))
    lines = [
        f"{one.text} " + "".join(dict.fromkeys(f"[{order.index(c.source) + 1}]" for c in one.citations))
        for one in statements
    ]
    cited = [sources[number - 1] for number in order]
    lines += [f"[{number}] {' '.join(source.text.split())}" for number, source in enumerate(cited, 1)]
    evidence = [
        e for one in statements for c in one.citations for e in sources[c.source - 1].evidence(c.quote)
    ]
    return Answer(
        text="\n".join(lines),
        evidence=tuple(dict.fromkeys(evidence)),
        facts=tuple(source.fact for source in cited if source.fact),
        messages=tuple(source.hit for source in cited if source.hit),
        usage=usage,
    )
