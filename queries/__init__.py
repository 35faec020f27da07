"""The read path: timelines, relationships, search, questions and context."""
