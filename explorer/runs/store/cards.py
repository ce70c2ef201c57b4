"""Which of a probe's cards stands. A good result gives way only to another good one."""

from collections.abc import Sequence

from explorer.runs.models import Card


def save_results(cards: Sequence[Card]) -> None:
    """One upsert, which takes half the time of a `save` each. `bulk_update` is slower still."""
    filled = ["status", "replacement", "result_json", "evidence"]
    Card.objects.bulk_create(
        cards, update_conflicts=True, unique_fields=["id"], update_fields=filled
    )


def keep_last_good(card: Card) -> None:
    """Call when a card has ended. If it ended badly, the one that it superseded stands again."""
    if card.succeeded:
        return
    earlier = Card.objects.filter(turn=card.turn_id, probe_id=card.probe_id, pk__lt=card.pk)
    for other in earlier.order_by("-pk"):
        if other.succeeded and other.probe_json == card.probe_json:
            stand(other)
            return


def stand(card: Card) -> None:
    """Make this the one card of its probe that is not superseded."""
    Card.objects.filter(turn=card.turn_id, probe_id=card.probe_id).update(superseded=True)
    Card.objects.filter(pk=card.pk).update(superseded=False)
