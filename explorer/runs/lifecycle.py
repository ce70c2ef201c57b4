"""What a server does to runs as it starts and as it ends."""

from django.db import transaction

from explorer.runs import directory, turns
from explorer.runs.jobs import jobs_of, stop_all
from explorer.runs.models import Card, Run, Turn


def recover() -> None:
    """Settle what the last server left open. The caller must be this folder's only server."""
    with transaction.atomic():
        turns.settle(Turn.objects.all())
        waiting = Card.objects.filter(status=Card.Status.PENDING)
        for run in Run.objects.filter(id__in=waiting.values("turn__run_id")):
            run.touch()
        waiting.update(status=Card.Status.SKIPPED)
    directory.recover()


async def drain() -> None:
    """Stop every turn, keeping what has arrived."""
    await stop_all(jobs_of(), Turn.Status.INTERRUPTED)
