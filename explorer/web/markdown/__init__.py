"""Untrusted markdown as safe HTML. Pages use `render`; `parser` and below need no Django."""
