"""Source Sessions and the Explorations made of them. These names work from a plain script."""

from explorer.explorations.exploration import Exploration, Member
from explorer.explorations.manifest import ManifestError
from explorer.explorations.projection import (
    Projection,
    infer_explorations,
    project_sessions,
    search_exploration,
)
from explorer.explorations.saved import SavedExplorationStore, UnknownExploration

__all__ = [
    "Exploration",
    "ManifestError",
    "Member",
    "Projection",
    "SavedExplorationStore",
    "UnknownExploration",
    "infer_explorations",
    "project_sessions",
    "search_exploration",
]
