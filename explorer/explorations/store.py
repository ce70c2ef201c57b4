"""Writes sessions to the store, in transactions short enough not to hold up a streaming answer.

A session's own row is written last, and its file's signature after that. So a sync that is killed
leaves at most some leading entries, which the next one finds in place and carries on from.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from typing import Literal

import orjson
from django.db import connection, transaction
from django.db.models import Model, OuterRef, Q, QuerySet, Subquery

from explorer.explorations.beats import Beat
from explorer.explorations.models import BeatRow, EntryRow, SourceFile, SourceSession
from explorer.explorations.rows import EntryValues, Rows, stored_time
from explorer.explorations.sources.umwelten import RUNS

Outcome = Literal["added", "updated", "unchanged", "duplicate"]

_BATCH_ROWS = 2000
_BATCH_CHARS = 2_000_000
_BEAT_COLUMNS = [field.name for field in fields(Beat)]
_INDEX = """
    INSERT INTO explorations_search (rowid, body)
    SELECT id, text || ' ' || extra || ' ' || grams FROM explorations_entryrow
    WHERE session_id = %s AND position >= %s ORDER BY position
"""


def save(rows: Rows, file: SourceFile) -> tuple[Outcome, SourceSession]:
    """Stores a session, writing only the entries from the first one that differs."""
    session = rows.session
    stored = _stored_version(rows, file)
    if stored and stored.file_id not in (None, file.pk) and not _is_fuller(session, stored):
        return "duplicate", stored
    session.file = file
    checksums: list[int] = []
    if stored:
        session.pk, session.parent_id = stored.pk, stored.parent_id
        checksums = list(stored.entry_rows.values_list("checksum", flat=True))
    pairs = enumerate(zip(checksums, rows.entries, strict=False))
    same = next(
        (i for i, (checksum, row) in pairs if checksum != row.checksum),
        min(len(checksums), len(rows.entries)),
    )
    _delete_entries(session, same, len(checksums))
    *early, last = _batches(rows.entries[same:])
    if early and not stored:
        # Entries need a row to belong to. With no entries counted, it is in no list.
        session.pk = _placeholder(session).pk
    for batch in early:
        with transaction.atomic():
            _insert_entries(session, batch)
    with transaction.atomic():
        session.save()
        _insert_entries(session, last)
        if stored:
            BeatRow.objects.filter(session=session).delete()
        _insert(BeatRow, session, _BEAT_COLUMNS, [_beat_values(beat) for beat in rows.beats])
    if not stored or not stored.fingerprint:
        return "added", session
    return ("unchanged" if stored.fingerprint == session.fingerprint else "updated"), session


def delete(sessions: QuerySet[SourceSession]) -> int:
    """Removes sessions, with their entries, Beats and whatever else is keyed to them."""
    doomed = list(sessions)
    for session in doomed:
        SourceSession.objects.filter(pk=session.pk).update(entry_count=0, revision="")
        _delete_entries(session, 0, session.entry_count)
        session.delete()
    return len(doomed)


def delete_run(run_id: str) -> None:
    delete(SourceSession.objects.filter(source=RUNS, key=run_id))


def link() -> None:
    """Joins sub-agents to parents and forks to what they copied, whichever was stored first."""
    sessions = SourceSession.objects.order_by()
    parents = sessions.filter(public_id=OuterRef("parent_ref")).exclude(pk=OuterRef("pk"))
    orphans = sessions.filter(parent=None).exclude(parent_ref="")
    if orphans.filter(parent_ref__in=sessions.values("public_id")).exists():
        orphans.update(parent=Subquery(parents.values("pk")))
    unsettled = sessions.filter(shared_output_tokens=None).values("lineage")
    members = sessions.filter(lineage__in=unsettled).order_by("lineage", "updated_at", "pk")
    columns = ("lineage", "forked_from", "public_id", "pk")
    changes: list[tuple[int, str, int]] = []
    for _, family in groupby(list(members.values_list(*columns)), key=lambda row: row[0]):
        # One that names its origin is a copy, however the times fall.
        changes += _shares([row[1:] for row in sorted(family, key=lambda row: bool(row[1]))])
    if changes:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE explorations_sourcesession"
                " SET shared_output_tokens = %s, forked_from = %s WHERE id = %s",
                changes,
            )


def _shares(family: list[tuple[str, str, int]]) -> Iterator[tuple[int, str, int]]:
    """For sessions that begin with the same reply: the tokens that each copied, and from whom."""
    if len(family) == 1:
        yield 0, family[0][0], family[0][2]
        return
    owners: dict[str, str] = {}
    for origin, public_id, pk in family:
        replies = SourceSession.objects.values_list("reply_tokens", flat=True).get(pk=pk)
        copied = [reply for reply in replies if reply in owners]
        yield sum(replies[r] for r in copied), origin or (owners[copied[-1]] if copied else ""), pk
        for reply in replies:
            owners.setdefault(reply, public_id)


def _stored_version(rows: Rows, file: SourceFile) -> SourceSession | None:
    """The row of this session. Another conversation that took its name makes it take a new one."""
    session = rows.session
    named = Q(source=session.source, key=session.key) | Q(public_id=session.public_id)
    stored = SourceSession.objects.filter(named).first()
    if not stored or stored.path == file.path or stored.rank != session.rank:
        return stored
    opening = stored.entry_rows.values_list("checksum", flat=True).first()
    if opening is None or not rows.entries or opening == rows.entries[0].checksum:
        return stored
    suffix = f"~{zlib.crc32(file.path.encode()):08x}"
    session.key, session.public_id = session.key + suffix, session.public_id + suffix
    return _stored_version(rows, file)


def _is_fuller(session: SourceSession, stored: SourceSession) -> bool:
    return (session.rank, session.entry_count) > (stored.rank, stored.entry_count)


def _placeholder(session: SourceSession) -> SourceSession:
    names = ("public_id", "source", "key", "file", "path", "rank", "started_at", "updated_at")
    values = {name: getattr(session, name) for name in names}
    return SourceSession.objects.create(**values, shared_output_tokens=0)


def _batches(entries: list[EntryValues]) -> list[list[EntryValues]]:
    batches: list[list[EntryValues]] = [[]]
    size = 0
    for entry in entries:
        if size > _BATCH_CHARS or len(batches[-1]) == _BATCH_ROWS:
            batches.append([])
            size = 0
        batches[-1].append(entry)
        size += len(entry.text) + len(entry.extra)
    return batches


def _delete_entries(session: SourceSession, start: int, end: int) -> None:
    for position in reversed(range(start, end, _BATCH_ROWS // 4)):
        EntryRow.objects.filter(session=session, position__gte=position).delete()


def _insert_entries(session: SourceSession, batch: list[EntryValues]) -> None:
    if batch:
        _insert(EntryRow, session, EntryValues._fields, batch)
        # One statement, not a trigger: FTS5 writes a segment to disk at the end of each.
        with connection.cursor() as cursor:
            cursor.execute(_INDEX, [session.pk, batch[0].position])


def _beat_values(beat: Beat) -> tuple[object, ...]:
    encoded = {"at": stored_time(beat.at), "tools": orjson.dumps(beat.tools).decode()}
    return tuple(encoded.get(name, getattr(beat, name)) for name in _BEAT_COLUMNS)


def _insert(
    model: type[Model],
    session: SourceSession,
    columns: Sequence[str],
    rows: Sequence[tuple[object, ...]],
) -> None:
    """Plain tuples, since building a model instance costs more than storing its row."""
    names = ", ".join(f'"{name}"' for name in columns)
    marks = ", ".join(["%s"] * len(columns))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} (session_id, {names}) VALUES (%s, {marks})",
            [(session.pk, *row) for row in rows],
        )
