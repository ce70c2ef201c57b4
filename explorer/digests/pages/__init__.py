"""Digests in the browser: the `D` key, a session's tabs, the overview, ranked search and Ask."""
