"""What a server does to runs as it starts and as it ends."""

from django.db import transaction

from explorer.runs.engine import turns
from explorer.runs.engine.jobs import jobs_of, stop_all
from explorer.runs.files import directory
from explorer.runs.models import Card, Turn


def recover() -> None:
    """Settle what the last server left open. The caller must be this folder's only server."""
    with transaction.atomic():
        turns.settle(Turn.objects.all())
        turns.skip(Card.objects.all())
    directory.recover()


async def drain() -> None:
    """Stop every turn, keeping what has arrived."""
    await stop_all(jobs_of(), Turn.Status.INTERRUPTED)
