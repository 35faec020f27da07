"""Forget, consolidate, check, rebuild, export and restore."""
