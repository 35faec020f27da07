"""One module for each transcript format.

To add one, define `READER = Reader(...)` in a new module here; `registry` finds it. `sharegpt` is a short
example. Then add its row to docs/formats.md.
"""
