"""Writes sessions to the store, in transactions short enough not to hold up a streaming answer.

A session's own row is written after its entries, and its file's signature after that. So a sync
that is killed leaves at most some leading entries, which the next one carries on from.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from datetime import datetime
from itertools import count
from operator import attrgetter
from typing import Any, Literal

import orjson
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import Model, Q, QuerySet

from explorer.explorations.models import (
    BeatRow,
    BreakRow,
    CallRow,
    ContentsRow,
    EntryRow,
    FileRow,
    OverheadRow,
    SourceFile,
    SourceSession,
)
from explorer.explorations.sync import kinship
from explorer.explorations.sync.identity import NAMESAKE, replaces, stored_version
from explorer.explorations.sync.rankings import BREAK_VALUES, FILE_VALUES
from explorer.explorations.sync.rows import CALL_VALUES, EntryValues, Rows, stored_time
from explorer.explorations.sync.turns import take_turn
from explorer.transcripts.beats import Beat
from explorer.transcripts.umwelten import RUNS

Outcome = Literal["added", "updated", "unchanged", "duplicate"]
Columns = dict[str, Any]

_BATCH_ROWS = 2000
_BATCH_CHARS = 2_000_000
_BATCH_SESSIONS = 200
_DELETED_ROWS = 500
_BEAT_COLUMNS = [field.name for field in fields(Beat)]
_beat_values = attrgetter(*_BEAT_COLUMNS)
_REPLACED: dict[type[Model], tuple[Sequence[str], Callable[[Rows], Iterable[Iterable[Any]]]]] = {
    BeatRow: (_BEAT_COLUMNS, lambda rows: (map(_cell, _beat_values(b)) for b in rows.beats)),
    CallRow: (CALL_VALUES, lambda rows: rows.calls),
    OverheadRow: (("preambles", "attachments"), lambda rows: filter(None, [rows.overhead])),
    ContentsRow: (("packed",), lambda rows: [[rows.contents]]),
    BreakRow: (BREAK_VALUES, lambda rows: rows.rankings.breaks),
    FileRow: (FILE_VALUES, lambda rows: rows.rankings.files),
}
"""The tables that are written afresh for a changed session: their columns, and their rows."""
_INDEX = """
    INSERT INTO explorations_search (rowid, body)
    SELECT id, text || ' ' || extra || ' ' || grams FROM explorations_entryrow WHERE id > %s
"""


class Writer:
    """Queues rows and writes them a batch at a time. Only the holder of the sync lock has one.

    It speaks SQL, since building a model instance costs more than storing its row.
    """

    def __init__(self) -> None:
        self._file_ids = count(_last_id(SourceFile) + 1)
        self._session_ids = count(_last_id(SourceSession) + 1)
        self._names: set[str] | None = None
        self._queued_names: set[str] = set()
        self._files: dict[int, Columns] = {}
        self._sessions: dict[int, Columns] = {}
        self._rewritten: dict[int, Rows] = {}
        """Sessions whose rows in `_REPLACED` are due."""
        self._entries: list[tuple[Any, ...]] = []
        self._chars = 0

    def save_file(self, file_id: int | None, **columns: Any) -> int:
        file_id = file_id or next(self._file_ids)
        self._files[file_id] = {"id": file_id, **columns}
        return file_id

    def save(self, rows: Rows, file_id: int, *, is_reread: bool = False) -> tuple[Outcome, int]:
        """Stores a session from the first entry that differs. Returns its row's key."""
        session = rows.session | {"file_id": file_id}
        stored = self._stored_version(rows, session)
        same = 0
        if stored is None:
            pk = session["id"] = next(self._session_ids)
            # Entries need a row to belong to. With none counted, it is in no list or search.
            self._sessions[pk] = session | {"entry_count": 0, "fingerprint": "", "revision": ""}
        elif stored.file_id == file_id or replaces(rows, stored):
            pk = session["id"] = stored.pk
            same = _keep_same_entries(stored, rows.entries)
            # A Digest goes stale with the fingerprint, and a better reading is no reason for that.
            # It cites Beats, though, so those have to be the same ones.
            is_unchanged = is_reread or same == len(rows.entries) == stored.entry_count
            if is_unchanged and stored.fingerprint and stored.beat_count == session["beat_count"]:
                session["fingerprint"] = stored.fingerprint
        else:
            return "duplicate", stored.pk
        for entry in rows.entries[same:]:
            if self._chars > _BATCH_CHARS or len(self._entries) >= _BATCH_ROWS:
                self.flush()
            self._entries.append((pk, *entry))
            self._chars += len(entry.text) + len(entry.extra)
        # Without its entries, which a batch of unchanged sessions would otherwise hold.
        self._sessions[pk], self._rewritten[pk] = session, replace(rows, entries=[])
        self._queued_names.add(rows.session["key"])
        if len(self._sessions) >= _BATCH_SESSIONS:
            self.flush()
        if stored is None or not stored.fingerprint:
            return "added", pk
        return ("unchanged" if stored.fingerprint == session["fingerprint"] else "updated"), pk

    def flush(self) -> None:
        if not (self._files or self._sessions or self._entries):
            return
        with take_turn(), connection.cursor() as cursor:
            _upsert(cursor, SourceFile, list(self._files.values()))
            _upsert(cursor, SourceSession, list(self._sessions.values()))
            for model, (columns, values_of) in _REPLACED.items():
                model._default_manager.filter(session__in=self._rewritten).delete()
                rewritten = self._rewritten.items()
                values = ((pk, *each) for pk, rows in rewritten for each in values_of(rows))
                _insert(cursor, model, ["session_id", *columns], values)
            indexed = _last_id(EntryRow)
            _insert(cursor, EntryRow, ["session_id", *EntryValues._fields], self._entries)
            # One statement, not a trigger: FTS5 writes a segment to disk at the end of each.
            cursor.execute(_INDEX, [indexed])
        self._files, self._sessions, self._rewritten, self._entries = {}, {}, {}, []
        self._chars, self._queued_names = 0, set()

    def _stored_version(self, rows: Rows, session: Columns) -> SourceSession | None:
        """The row of this session. If another conversation has its name, it takes a new one."""
        if self._names is None:
            taken = SourceSession.objects.order_by().values_list("key", "public_id")
            self._names = {name for pair in taken for name in pair}
            self._names |= {name.rpartition(NAMESAKE)[0] for name in self._names}
        names = {session["key"], session["public_id"]}
        is_new = self._names.isdisjoint(names)
        self._names |= names
        if is_new:
            return None
        if session["key"] in self._queued_names:
            self.flush()
        if stored := stored_version(rows):
            if stored.key.startswith(session["key"] + NAMESAKE):
                session.update(key=stored.key, public_id=stored.public_id)
            return stored
        self.flush()
        named = Q(source=session["source"], key=session["key"]) | Q(public_id=session["public_id"])
        if SourceSession.objects.filter(named).exists():
            for column in ("key", "public_id"):
                session[column] += f"{NAMESAKE}{zlib.crc32(session['path'].encode()):08x}"
        return None


def delete(sessions: QuerySet[SourceSession]) -> int:
    """Removes sessions, with their entries, Beats and whatever else is keyed to them."""
    doomed = list(sessions.only("public_id", "entry_count"))
    batch: list[SourceSession] = []
    for session in doomed:
        if session.entry_count > _DELETED_ROWS:
            SourceSession.objects.filter(pk=session.pk).update(entry_count=0, revision="")
            _delete_entries(session, 0, session.entry_count)
        batch.append(session)
        if session is doomed[-1] or sum(each.entry_count + 1 for each in batch) > _DELETED_ROWS:
            with take_turn():
                kinship.unsettle_copies_of(batch)
                SourceSession.objects.filter(pk__in=[each.pk for each in batch]).delete()
            batch = []
    if doomed:
        kinship.link()
    return len(doomed)


def delete_run(run_id: str) -> None:
    delete(SourceSession.objects.filter(source=RUNS, key=run_id))


def _keep_same_entries(stored: SourceSession, entries: list[EntryValues]) -> int:
    """Deletes the stored entries from the first that differs, and returns how many are left."""
    checksums = list(stored.entry_rows.values_list("checksum", flat=True))
    pairs = enumerate(zip(checksums, entries, strict=False))
    differing = (position for position, (old, new) in pairs if old != new.checksum)
    same = next(differing, min(len(checksums), len(entries)))
    _delete_entries(stored, same, len(checksums))
    return same


def _delete_entries(session: SourceSession, start: int, end: int) -> None:
    for position in reversed(range(start, end, _DELETED_ROWS)):
        with take_turn():
            EntryRow.objects.filter(session=session, position__gte=position).delete()


def _last_id(model: type[Model]) -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        row = cursor.fetchone()
    return int(row[0]) if row else 0


def _cell(value: object) -> object:
    if isinstance(value, dict | list):
        return orjson.dumps(value).decode()
    return stored_time(value) if isinstance(value, datetime) else value


def _upsert(cursor: CursorWrapper, model: type[Model], rows: list[Columns]) -> None:
    if rows:
        columns = list(rows[0])
        changes = ", ".join(f'"{name}" = excluded."{name}"' for name in columns if name != "id")
        values = [[_cell(row[name]) for name in columns] for row in rows]
        _insert(cursor, model, columns, values, f"ON CONFLICT (id) DO UPDATE SET {changes}")


def _insert(
    cursor: CursorWrapper,
    model: type[Model],
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    clause: str = "",
) -> None:
    names = ", ".join(f'"{name}"' for name in columns)
    marks = ", ".join(["%s"] * len(columns))
    statement = f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks}) {clause}"
    cursor.executemany(statement, list(rows))
