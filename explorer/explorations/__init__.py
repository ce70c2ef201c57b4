"""Source Sessions and the Explorations made of them. These names work from a plain script."""

from explorer.explorations.exploration import Exploration, Member
from explorer.explorations.projection import (
    Projection,
    infer_explorations,
    project_sessions,
    search_exploration,
)
from explorer.explorations.saved.manifest import ManifestError
from explorer.explorations.saved.store import SavedExplorationStore, UnknownExploration
from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.beats import context_at, find_beats
from explorer.transcripts.registry import read_file

__all__ = [
    "Exploration",
    "ManifestError",
    "Member",
    "Projection",
    "SavedExplorationStore",
    "TranscriptError",
    "UnknownExploration",
    "context_at",
    "find_beats",
    "infer_explorations",
    "project_sessions",
    "read_file",
    "search_exploration",
]
