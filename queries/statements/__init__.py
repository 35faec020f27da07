"""What was said about one matter forms a thread, and its latest word holds.

`index` keeps a scope's statements in memory, `threads` says which changes which, and `relevance` says which
of them a query needs. `recall` is the way in.
"""
