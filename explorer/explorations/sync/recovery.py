"""Parts the uploads that the first release stored as one session.

It took files for the same conversation if they had the same name and the same first message. A
longer one replaced the stored text, and any other was passed over. All stayed in `uploads/`.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from explorer.explorations.models import SourceFile, SourceSession
from explorer.explorations.signals import Version, text_recovered
from explorer.explorations.sync.identity import is_upload
from explorer.explorations.sync.parser import ChangedFile, parse_all
from explorer.explorations.sync.rows import Rows
from explorer.explorations.sync.writer import Writer

_FIRST_READERS = "v1 "


def recover_uploads() -> None:
    """Store each such upload again. Its old signature stays, so a killed sync repeats this."""
    files = SourceFile.objects.filter(signature__startswith=_FIRST_READERS, error="")
    uploads = [file for file in files.order_by("pk") if is_upload(file.path)]
    if len(uploads) < 2:
        return
    writer = Writer()
    alike: defaultdict[tuple[str, int], dict[int, Version]] = defaultdict(dict)
    # Owners go first, so that the others are compared with text that today's readers made.
    for file in sorted(uploads, key=lambda file: not file.sessions.exists()):
        for rows in parse_all([ChangedFile(file.path)]):
            if isinstance(rows, Rows):
                _, pk = writer.save(rows, file.pk, is_reread=True)
                writer.flush()
                opening = rows.session["public_id"], rows.entries[0].checksum
                alike[opening][file.pk] = _version(rows, pk)
    for versions in alike.values():
        shown = _shown([versions[pk] for pk in sorted(versions)])
        if len({version.session for version in shown}) > 1:
            text_recovered.send(None, session=shown[-1].session, versions=shown)


def _version(rows: Rows, session: int) -> Version:
    return Version(
        SourceSession.objects.get(pk=session),
        rows.session["title"],
        len(rows.entries),
        rows.session["fingerprint"],
        datetime.fromtimestamp(Path(rows.session["path"]).stat().st_mtime, UTC),
    )


def _shown(versions: Sequence[Version]) -> list[Version]:
    """The versions that the session showed: each that was longer than any before it."""
    shown = [versions[0]]
    for version in versions:
        if version.entry_count > shown[-1].entry_count:
            shown.append(version)
    return shown
