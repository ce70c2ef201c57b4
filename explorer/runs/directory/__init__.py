"""A run's directory: the database's account of it, as files that other tools can read."""

from explorer.runs.directory.disk import folder_of
from explorer.runs.directory.following import record_turn, recover, remove, rewrite
from explorer.runs.directory.layout import render

__all__ = ["folder_of", "record_turn", "recover", "remove", "render", "rewrite"]
