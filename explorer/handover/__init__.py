"""Carrying work back into a coding tool: `resume`, `recall`, the MCP server and the hook.

Nothing here loads Django, since most of it runs inside an agent's turn.
"""
