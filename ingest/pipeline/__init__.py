"""Store messages, queue them, and extract them in batches. Start at `runner`."""
