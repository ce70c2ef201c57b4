"""A run's directory: a copy of the run from the database, in files that other tools read."""

from explorer.runs.files.directory.disk import folder_of
from explorer.runs.files.directory.layout import render
from explorer.runs.files.directory.mirror import recover, remove, rewrite, update

__all__ = ["folder_of", "recover", "remove", "render", "rewrite", "update"]
