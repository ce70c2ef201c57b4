"""Gives a Digest back to the upload that it was written of, whose text another had replaced."""

from collections.abc import Sequence

from django.db import transaction

from explorer.digests.models import Digest
from explorer.explorations.models import SourceSession
from explorer.explorations.signals import Version


def return_digest(session: SourceSession, versions: Sequence[Version]) -> None:
    if not (digest := Digest.objects.filter(session=session).first()):
        return
    # Each was longer than the one before. The count also holds where today's readers say more.
    fitting = [each for each in versions if each.fingerprint == digest.fingerprint] or [
        each for each in versions if each.entry_count == digest.metrics.get("messages")
    ]
    if not fitting or Digest.objects.filter(session=fitting[0].session).exists():
        return
    digest.session, digest.fingerprint = fitting[0].session, fitting[0].fingerprint
    with transaction.atomic():
        Digest.objects.filter(session=session).delete()
        digest.save()
