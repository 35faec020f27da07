"""The HTTP API. `app` puts it together, and `graphmem serve` runs it."""
