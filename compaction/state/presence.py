"""Whether a part of a state stands in some text, word for word apart from spacing."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from compaction.literals.loss import stands_in
from compaction.state.values import ChangedFile, Command

_SHORT_QUOTE, _END = 400, 60
"""In characters: a quotation that must stand whole, and how much of each end of a longer one."""
_FEW_WORDS = 3
_LINE = re.compile(r"^[ \t]*(?:[-*>] |\d+[.)] )?(?:User: )?(.+)", re.MULTILINE)
_QUOTATION = re.compile(r'["“](?=([^"”\n]{1,400})["”])')


class Presence:
    def __init__(self, text: str):
        self._lines = text
        self._text = _spaced(text)

    def words(self, text: str) -> bool:
        words = _spaced(text)
        return not words or stands_in(words, self._text)

    def ends(self, text: str) -> bool:
        words = _spaced(text)
        return words[:_END] in self._text and words[-_END:] in self._text

    def quote(self, text: str) -> bool:
        return self.words(text) if is_short(text) else self.ends(text)

    def request(self, text: str) -> bool:
        """A mere "yes" stands in much by chance, so it needs a line or a quotation to itself."""
        if is_short(text) and "\n" not in text and len(text.split()) <= _FEW_WORDS:
            return _spaced(text) in self._units
        return self.quote(text)

    @cached_property
    def _units(self) -> set[str]:
        lines = self._lines
        return set(
            map(_spaced, [*lines.split("\n"), *_LINE.findall(lines), *_QUOTATION.findall(lines)])
        )

    def command(self, command: Command) -> bool:
        return all(_spaced(part)[:_END] in self._text for part in command.parts)


def is_short(text: str) -> bool:
    return len(text) <= _SHORT_QUOTE


def file_names(files: Sequence[ChangedFile]) -> dict[str, str]:
    """Each path's file name, with its folder where two files share the name."""
    steps = {file.path: file.path.replace("\\", "/").split("/") for file in files}
    uses = Counter(parts[-1] for parts in steps.values())
    return {
        path: path[-len("/".join(parts[-2:] if uses[parts[-1]] > 1 else parts[-1:])) :]
        for path, parts in steps.items()
    }


def _spaced(text: str) -> str:
    return " ".join(text.split())
