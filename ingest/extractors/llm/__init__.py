"""Extraction by a language model, whose every claim is checked against the text."""

from graphmem.ingest.extractors.llm.extractor import LLMExtractor

__all__ = ["LLMExtractor"]
