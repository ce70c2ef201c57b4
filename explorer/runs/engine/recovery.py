"""Recovery of the turns that the last server left unfinished."""

from django.db import transaction

from explorer.runs.engine import turns
from explorer.runs.files import directory
from explorer.runs.models import Card, Turn


def recover() -> None:
    """Settle what the last server left open. The caller must be this folder's only server."""
    with transaction.atomic():
        turns.settle(Turn.objects.all())
        turns.skip(Card.objects.all())
    directory.recover()
