"""The JSON file of a saved Exploration. People edit it, so a fault is told with its line."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from compaction.context.json_text import decode_at, decode_exactly, whole_characters
from compaction.context.json_values import Json
from explorer.common.errors import Invalid
from explorer.common.limits import MIB
from explorer.explorations.exploration import Exploration, Member

VERSION = 1

_MOST_BYTES = 8 * MIB
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


class ManifestError(Invalid):
    """A manifest that cannot be used. It is left as it is."""

    def __init__(self, path: Path, line: int, reason: str):
        super().__init__(f"{path}, line {line}: {reason}")
        self.path, self.line, self.reason = path, line, reason

    def to_json(self) -> Json:
        return {"path": str(self.path), "line": self.line, "error": self.reason}


@dataclass(frozen=True, slots=True)
class Manifest:
    exploration: Exploration
    document: Json
    """All that the file holds, fields that we do not know included."""


def read_manifest(path: Path) -> Manifest:
    try:
        status = path.stat()
        if not path.is_file() or status.st_size > _MOST_BYTES:
            raise ManifestError(path, 1, f"It is not a file of at most {_MOST_BYTES // MIB} MB.")
        raw = path.read_bytes()
    except OSError as error:
        raise ManifestError(path, 1, f"It cannot be read: {error.strerror}.") from error
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ManifestError(path, line, "This is not Unicode. Save the file as UTF-8.") from error
    parser = _Parser(path, re.sub("\r\n?", "\n", text))
    return parser.manifest(modified=datetime.fromtimestamp(status.st_mtime, UTC))


@dataclass(frozen=True, slots=True)
class _Parser:
    path: Path
    text: str

    def manifest(self, modified: datetime) -> Manifest:
        document = self._document()
        if (version := document.get("version", VERSION)) not in (VERSION, str(VERSION)):
            reason = f"Version {version!r} is unknown: this release reads version {VERSION}."
            raise self._fault(self._find("version"), reason)
        if not isinstance(members := document.get("members"), list):
            raise self._fault(self._find("members"), '"members" must be a list, such as [].')
        exploration = Exploration(
            name=self._string(document, "name") or self.path.stem,
            members=tuple(self._member(entry, index) for index, entry in enumerate(members)),
            kind="saved",
            id=self._string(document, "id"),
            saved=self._time(document, "saved") or modified,
            path=self.path,
        )
        return Manifest(exploration, document)

    def _document(self) -> Json:
        try:
            document = decode_exactly(self.text, object_pairs_hook=self._object)
        except json.JSONDecodeError as error:
            reason = f"This is not valid JSON: {error.msg.removesuffix(' at')}"
            raise self._fault(error.pos, f"{reason} (column {error.colno}).") from error
        except ManifestError:
            raise
        except ValueError as error:
            raise self._fault(0, "It is nested too deeply, or has too long a number.") from error
        if not isinstance(document, dict):
            raise self._fault(0, 'A manifest is one object, with "name" and "members".')
        return document

    def _object(self, pairs: list[tuple[str, Any]]) -> Json:
        """Builds a JSON object and refuses a repeated key, which would hide the first."""
        for key, uses in Counter(key for key, _ in pairs).items():
            if uses > 1:
                reason = f'"{whole_characters(key)}" stands twice in one object. Keep one.'
                raise self._fault(self._find(key), reason)
        return dict(pairs)

    def _member(self, entry: object, index: int) -> Member:
        fields: Json = entry if isinstance(entry, dict) else {"sourceSessionId": entry}
        values = [fields.get(key) or "" for key in ("sourceSessionId", "source", "label")]
        if not all(isinstance(value, str) for value in values) or not values[0].strip():
            reason = 'needs a "sourceSessionId". That, "source" and "label" must be text.'
            raise self._fault(self._find_member(index), f"Member {index + 1} {reason}")
        return Member(*map(str.strip, values))

    def _string(self, document: Json, key: str) -> str:
        if not isinstance(value := document.get(key), str | None):
            raise self._fault(self._find(key), f'"{key}" must be text in double quotes.')
        return (value or "").strip()

    def _time(self, document: Json, key: str) -> datetime | None:
        if not (text := self._string(document, key)):
            return None
        try:
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            reason = f'"{key}" must be a time such as 2026-01-31T09:30:00Z, not {text[:40]!r}.'
            raise self._fault(self._find(key), reason) from None

    def _find(self, key: str) -> int:
        found = re.search(rf'"{re.escape(key)}"\s*:', self.text)
        return found.start() if found else 0

    def _find_member(self, index: int) -> int:
        position = self.text.find("[", self._find("members")) + 1
        try:
            for _ in range(index):
                _, position = decode_at(self.text, self._skip(position))
        except ValueError:  # that was another object's "members"
            return 0
        return self._skip(position)

    def _skip(self, position: int) -> int:
        gap = _BETWEEN_ITEMS.match(self.text, position)
        return gap.end() if gap else position

    def _fault(self, position: int, reason: str) -> ManifestError:
        return ManifestError(self.path, self.text.count("\n", 0, position) + 1, reason)
