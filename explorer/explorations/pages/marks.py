"""Short marks that change whenever a page would show something else."""

import zlib

from explorer.explorations.models import SourceFile, SourceSession
from explorer.explorations.sync.background import latest_sync
from explorer.explorations.sync.refresh import is_behind
from explorer.web.templatetags.figures import ago


def list_mark() -> str:
    """It stands still during a sync, whose progress has a poll of its own."""
    if (sync := latest_sync()).is_running:
        return _mark("running")
    files = list(SourceFile.objects.order_by("pk").values_list("signature", flat=True))
    synced = sync.true_at and ago(sync.true_at)
    return _mark(files, SourceSession.objects.count(), sync.error, synced)


def session_mark(session: SourceSession) -> str:
    subagents = list(session.subagents.values_list("fingerprint", flat=True))
    own = session.fingerprint, session.title, session.call_count, session.total_cost_usd
    file = session.file and (session.file.skipped, session.file.error)
    return _mark(own, file, subagents, is_behind(session), ago(session.updated_at))


def _mark(*values: object) -> str:
    return f"{zlib.crc32(ascii(values).encode()):08x}"
