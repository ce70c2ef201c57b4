"""What the sync tells the parts that keep things about a session."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from django.dispatch import Signal

if TYPE_CHECKING:
    from explorer.explorations.models import SourceSession

text_recovered = Signal()
"""Sent with a `session` whose text was replaced, and the `versions` that it has shown, in order."""


@dataclass(frozen=True, slots=True)
class Version:
    """One uploaded file of a session's name."""

    session: "SourceSession"
    """The one that has its text now."""
    title: str
    entry_count: int
    fingerprint: str
    uploaded_at: datetime
