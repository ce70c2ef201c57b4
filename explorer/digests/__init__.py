"""Digests of Source Sessions, and the ranked search, overview and questions built on them."""
