"""Which stored session, if any, a session that was just read is a version of."""

from pathlib import Path

from django.db.models import OuterRef, Q, Subquery

from explorer.explorations.models import EntryRow, SourceSession
from explorer.explorations.sync.discovery import uploads_dir
from explorer.explorations.sync.rows import Rows
from explorer.transcripts.registry import SOURCES
from explorer.transcripts.stores import native_id

NAMESAKE = "~"
"""It parts the name of a session from the mark that tells it from others of that name."""


def stored_version(rows: Rows) -> SourceSession | None:
    """The stored session of this name that came from the same file, or that this continues."""
    new = rows.session
    key, source = new["key"], SOURCES[new["source"]]
    marked = Q(key__gt=key + NAMESAKE, key__lt=key + chr(ord(NAMESAKE) + 1))
    named = Q(Q(key=key) | marked, source=source.name) | Q(public_id=new["public_id"])
    namesakes = SourceSession.objects.filter(named).order_by("pk")
    if source.has_lasting_ids:
        return namesakes.first()
    # A tool may rewind a session and then move its file. Its UUID says that it is the same one.
    is_vouched = source.locate and native_id(key) and not is_upload(new["path"])
    checksums = [entry.checksum for entry in (rows.entries[:1] if is_vouched else rows.entries)]
    compared = EntryRow.objects.filter(position__lt=len(checksums))
    last = compared.filter(session=OuterRef("pk")).order_by("-position").values("checksum")[:1]
    found = list(namesakes.values_list("pk", "path", "rank", Subquery(last)))
    for pk, path, rank, _ in found:
        if path == new["path"] or rank != new["rank"]:
            return namesakes.get(pk=pk)
    possible = {None, *checksums}
    for pk in (pk for pk, *_, last_compared in found if last_compared in possible):
        stored = list(compared.filter(session=pk).values_list("checksum", flat=True))
        if stored == checksums[: len(stored)]:
            return namesakes.get(pk=pk)
    return None


def replaces(rows: Rows, stored: SourceSession) -> bool:
    """Whether this version, from another file, is the one to keep. A draw goes to the newcomer
    only if the stored one has lost its file.
    """
    new = rows.session
    is_draw_won = stored.is_archived
    if SOURCES[new["source"]].has_lasting_ids:  # Going back to an earlier prompt shortens a chat.
        mine = new["updated_at"], new["entry_count"], is_draw_won
        return mine > (stored.updated_at, stored.entry_count, False)
    if stored.is_archived and not is_upload(new["path"]) and not is_upload(stored.path):
        return True
    return (new["rank"], new["entry_count"], is_draw_won) > (stored.rank, stored.entry_count, False)


def is_upload(path: str) -> bool:
    return Path(path).parent.parent == uploads_dir()
