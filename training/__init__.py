"""Trains the local extractor's models. See README.md in this folder."""
