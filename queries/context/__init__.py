"""Text for a prompt: the context block, the profile and digests."""
