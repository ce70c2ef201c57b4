"""Where tokens and money went, as plain functions with no Django.

`report`, `totals` and `sums` serve Runs and Source Sessions alike. The rest analyses a session.
"""
