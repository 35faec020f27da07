"""Resolve names to entities, and merge or split entities."""
