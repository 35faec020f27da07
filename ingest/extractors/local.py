"""The extractor that needs no key: it parses each message and applies the rules of its language."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, Protocol

from graphmem.ingest.extractors.base import Context, Reading
from graphmem.ingest.extractors.pipelines import load_pipeline
from graphmem.model.ontology import Ontology
from graphmem.model.values import Message

if TYPE_CHECKING:
    from spacy.tokens import Doc

Language = Literal["en", "zh"]

MAX_PARSED = 20_000
"""Claims are taken from this many characters of a message. The rest is stored and searchable."""
_PARSED_AT_ONCE = 6_000  # the parser's memory grows with the characters in a batch
_HAN = re.compile(r"[\u3400-\u9fff]")
_LATIN_WORD = re.compile(r"[A-Za-z']+")
_CODE = re.compile(r"`[^`]*`")
_ENGLISH_GRAMMAR = {"i", "i'm", "my", "we", "is", "the", "to", "in", "at", "and"}
_A_CHINESE_SENTENCE = 12
_parsing = threading.Lock()  # a spaCy pipeline is not safe to share between threads


class Rules(Protocol):
    def prepare(self, text: str) -> str: ...

    def read(self, doc: "Doc", message: Message, context: Context) -> Reading: ...


def language_of(text: str) -> Language:
    """Chinese chat is full of Latin names and commands; English chat has at most a few Chinese names."""
    han = len(_HAN.findall(text))
    if not han or han >= _A_CHINESE_SENTENCE:
        return "zh" if han else "en"
    words = _LATIN_WORD.findall(_CODE.sub("", text))
    english = sum(3 if word.lower() in _ENGLISH_GRAMMAR else word.islower() for word in words)
    return "zh" if han * 1.5 > english else "en"


def _language_in(context: Context, text: str) -> Language:
    """A bare name in reply to a Chinese question is Chinese too."""
    if len(text.split()) <= 3 and not _HAN.search(text) and context.recent:
        return language_of(context.recent[-1].text[:MAX_PARSED])
    return language_of(text)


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
        languages = [_language_in(context, text) for text, (_, context) in zip(texts, part, strict=True)]
        docs = {}
        for language in set(languages):
            prepare, pipeline = _rules(language, self._ontology).prepare, load_pipeline(language)
            prepared = [prepare(text) for text, its in zip(texts, languages, strict=True) if its == language]
            with _parsing:
                docs[language] = iter(list(pipeline.pipe(prepared)))
        for (message, context), language in zip(part, languages, strict=True):
            yield _rules(language, self._ontology).read(next(docs[language]), message, context)
