from functools import partial
from typing import Any

from django.apps import AppConfig
from django.db import transaction
from django.db.models import Model
from django.db.models.signals import post_delete

from explorer.explorations.signals import text_recovered


class ExplorationsConfig(AppConfig):
    name = "explorer.explorations"

    def ready(self) -> None:
        post_delete.connect(_run_deleted, sender="runs.Run")
        post_delete.connect(_session_deleted, sender="explorations.SourceSession")
        text_recovered.connect(_text_recovered)


def _run_deleted(instance: Model, **_: object) -> None:
    """Removes a deleted run's draft, and its text from the search index before the next sync."""
    from explorer.explorations.drafts.store import delete_draft
    from explorer.explorations.sync.writer import delete_run
    from explorer.transcripts.umwelten import RUNS

    transaction.on_commit(partial(delete_draft, f"{RUNS}:{instance.pk}"))
    transaction.on_commit(partial(delete_run, instance.pk))


def _session_deleted(instance: Any, **_: object) -> None:
    """Deletes the session's draft too, since that quotes it."""
    from explorer.explorations.drafts.store import delete_draft

    delete_draft(instance.public_id)


def _text_recovered(session: Any, versions: Any, **_: object) -> None:
    from explorer.explorations.saved.overwritten import repoint_members

    repoint_members(session, versions)
