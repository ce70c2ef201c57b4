"""What a button would do now, where that takes more than the row that it stands beside."""

from django import template

from explorer.runs.models import Card
from explorer.runs.store.forks import carry_offer
from explorer.runs.store.pins import absent_steps

register = template.Library()
register.filter(carry_offer)


@register.filter
def pins_added(card: Card) -> int:
    """How many pins a baseline's figures leave out, and continuing from it adds."""
    absent = absent_steps(card.turn.run, card.turn.context, card.turn.positions.stop)
    return card.pins_since + sum(message.pinned for message in absent.messages)
