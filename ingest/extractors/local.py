"""The extractor that needs no key: it finds each message's language, parses it and applies that language's rules."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, Protocol

from graphmem.ingest.extractors.base import Context, Reading
from graphmem.ingest.extractors.pipelines import load_pipeline
from graphmem.ontology import Ontology
from graphmem.values import Message

if TYPE_CHECKING:
    from spacy.tokens import Doc

Language = Literal["en", "zh"]

MAX_PARSED = 20_000
"""Claims are taken from this many characters of a message. The rest is stored and searchable."""
_PARSED_AT_ONCE = 30_000  # the parser's memory grows with the characters in a batch
_HAN = re.compile(r"[\u3400-\u9fff]")
_LATIN_WORD = re.compile(r"\b[a-z']{2,}\b|\bI\b")
_parsing = threading.Lock()  # a spaCy pipeline is not safe to share between threads


class Rules(Protocol):
    def prepare(self, text: str) -> str: ...

    def read(self, doc: "Doc", message: Message, context: Context) -> Reading: ...


def language_of(text: str) -> Language:
    """Chinese chat is full of Latin names and commands; English chat has at most a few Chinese names."""
    han = len(_HAN.findall(text))
    return "zh" if han and han > len(_LATIN_WORD.findall(text)) else "en"


@lru_cache(maxsize=16)
def _rules(language: Language, ontology: Ontology) -> Rules:
    if language == "zh":
        from graphmem.ingest.extractors.chinese import Chinese

        return Chinese(ontology)
    from graphmem.ingest.extractors.english import English

    return English(ontology)


class LocalExtractor:
    name = "local"

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology

    def read(self, batch: Sequence[tuple[Message, Context]]) -> Iterator[Reading]:
        part: list[tuple[Message, Context]] = []
        size = 0
        for pair in batch:
            part.append(pair)
            size += min(len(pair[0].text), MAX_PARSED)
            if size >= _PARSED_AT_ONCE:
                yield from self._read_part(part)
                part, size = [], 0
        yield from self._read_part(part)

    def _read_part(self, part: Sequence[tuple[Message, Context]]) -> Iterator[Reading]:
        texts = [message.text[:MAX_PARSED] for message, _ in part]
        languages = [language_of(text) for text in texts]
        docs = {}
        for language in set(languages):
            prepare, pipeline = _rules(language, self._ontology).prepare, load_pipeline(language)
            prepared = [prepare(text) for text, its in zip(texts, languages, strict=True) if its == language]
            with _parsing:
                docs[language] = iter(list(pipeline.pipe(prepared)))
        for (message, context), language in zip(part, languages, strict=True):
            yield _rules(language, self._ontology).read(next(docs[language]), message, context)
