"""What the page shows of the context that a run opens on."""

from dataclasses import dataclass

from django import template

from compaction.formats.records import from_record
from explorer.runs.models import Turn

register = template.Library()

_MESSAGES_READ = 200


@dataclass(frozen=True, slots=True)
class Ending:
    request: str
    answer: str


@register.filter
def ending(seed: Turn) -> Ending:
    """Where the conversation left off. Only its end is read, however long it is."""
    from compaction.state.reader import read_state  # Every command loads every tag library.

    state = read_state([from_record(step) for step in seed.steps[-_MESSAGES_READ:]])
    request, answer = (said[-1].text if said else "" for said in (state.requests, state.answers))
    return Ending(request, answer)
