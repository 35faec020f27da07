"""A temporal knowledge-graph memory for AI agents."""
