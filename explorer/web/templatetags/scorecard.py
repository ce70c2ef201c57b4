"""`{% scorecard scores %}`: the one rendering of a scorecard in pages."""

from collections.abc import Container
from typing import Any

from django import template

from explorer.common.scores import Scores, as_fact

register = template.Library()

_MOST_LISTED = 60


@register.inclusion_tag("scorecard.html")
def scorecard(
    scores: Scores, look: str = "", *, pin_form: str = "", pinned: Container[str] = ()
) -> dict[str, Any]:
    """`look` is `line` or `bars` for the figures alone. Without one, a row unfolds to its losses.

    Each loss is a button of the form with the id `pin_form`, and posts `fact` or `unpin_fact`.
    """
    rows = []
    for row in scores.rows:
        facts = dict.fromkeys(map(as_fact, () if look else row.lost[:_MOST_LISTED]))
        losses = [(fact, fact in pinned) for fact in facts]
        rows.append((row, losses, max(len(row.lost) - _MOST_LISTED, 0)))
    return {"rows": rows, "look": look, "pin_form": pin_form}
