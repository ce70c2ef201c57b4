"""One entry of ours in a coding tool's settings: reading it, and changing it and nothing else."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from explorer.common.atomic import write_atomically
from explorer.common.errors import Invalid, Refusal

_OWN_HOOK = re.compile(r"(context-explorer\S*|-m explorer) hook ")


@dataclass(frozen=True)
class Setting:
    """A whole file of ours. Each subclass is one entry in a file of the tool's."""

    path: Path
    name: str
    wanted: Any

    def current(self) -> Any:
        """`None` if it is not there."""
        with self._explained():
            return self._get(self._read())

    def set(self, value: Any) -> None:
        """`None` removes it. The file is read afresh, since a running tool may have changed it."""
        path = self.path.resolve()  # It may be a link into a repository of dotfiles.
        with self._explained():
            text = self._edited(self._read(), value)
            if not text.strip() and not self.path.is_symlink():
                path.unlink(missing_ok=True)
                return
            mode = path.stat().st_mode if path.exists() else 0o600
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Half a surrogate pair in JSON goes back as the escape that it was.
            write_atomically(path, text.encode(errors="backslashreplace"), private=True)
            path.chmod(mode)

    def _get(self, text: str) -> Any:
        return text or None

    def _edited(self, text: str, value: Any) -> str:
        return value or ""

    def _read(self) -> str:
        return self.path.read_bytes().decode("utf-8-sig") if self.path.exists() else ""

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Refusal(f"Cannot use {self.path}: {error.strerror}.") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise Invalid(
                f"{self.path} is not as its tool writes it ({error}). Mend it, then try again."
            ) from error


class Keyed(Setting):
    """The value at `table.key` of a JSON or TOML file."""

    def _get(self, text: str) -> Any:
        table, key = self.name.split(".")
        return self._load(text).get(table, {}).get(key)

    def _edited(self, text: str, value: Any) -> str:
        document, (table, key) = self._load(text), self.name.split(".")
        value = self._merged(document.get(table, {}).get(key), value)
        if value:
            document.setdefault(table, {})[key] = value
        elif table in document:
            document[table].pop(key, None)
            if not document[table]:
                del document[table]
        return self._dump(document)

    def _merged(self, old: Any, value: Any) -> Any:
        return value

    def _load(self, text: str) -> Any:
        return json.loads(text.strip() or "{}")

    def _dump(self, document: Any) -> str:
        if not document and not self.path.is_symlink():
            return ""
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


class TomlKeyed(Keyed):
    """Comments and layout stay as they are."""

    def _get(self, text: str) -> Any:
        found = super()._get(text)
        return None if found is None else found.unwrap()

    def _edited(self, text: str, value: Any) -> str:
        table, key = self.name.split(".")
        if not value or isinstance(self._load(text).get(table), InlineTable):
            return super()._edited(text, value)
        # At the very end: put beside dotted keys, a table would take in the keys that follow it.
        rest = text if self._get(text) is None else super()._edited(text, None)
        end = "\r\n" if "\r\n" in rest else "\n"
        return (rest and rest + end) + tomlkit.dumps({table: {key: value}}).replace("\n", end)

    def _load(self, text: str) -> Any:
        return tomlkit.parse(text)

    def _dump(self, document: Any) -> str:
        return re.sub(r"(?<=\n)\r?\n\Z", "", tomlkit.dumps(document))  # the line before our table


class Hook(Keyed):
    """Our group among an event's hooks, in the JSON that Claude Code and Codex share."""

    def _get(self, text: str) -> Any:
        for group in super()._get(text) or ():
            if own := [hook for hook in group.get("hooks", ()) if _is_own(hook)]:
                return {**group, "hooks": own}
        return None

    def _merged(self, old: Any, value: Any) -> Any:
        groups, ours = [], [value] if value else []
        for group in old or ():
            others = [hook for hook in group.get("hooks", ()) if not _is_own(hook)]
            if len(others) == len(group.get("hooks", ())):
                groups.append(group)
            elif others:
                groups.append({**group, "hooks": others})
            else:  # in the old one's place, since Codex trusts hooks by their position
                groups, ours = groups + ours, []
        return groups + ours


def _is_own(hook: Any) -> bool:
    return bool(_OWN_HOOK.search(hook.get("command", "")))
