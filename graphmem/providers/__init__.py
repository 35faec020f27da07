"""LLMs, embedders and tokenizers, and the download of local models."""
