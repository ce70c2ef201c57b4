"""Reports of stored sessions: of one, and across many."""
