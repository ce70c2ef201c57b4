"""A session's cache breaks and costliest files, as the rows that are ranked across sessions."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from explorer.transcripts.calls import Call
from explorer.usage.breaks import find_breaks
from explorer.usage.contents import Contents
from explorer.usage.expenses import costliest_files

BREAK_VALUES = (
    "hour", "project", "source", "position", "cause", "at_prompt", "tokens", "extra_usd",
)  # fmt: skip
FILE_VALUES = ("hour", "project", "source", "path", "carried", "cost_usd")
FILES_A_SESSION = 20


class Rankings(NamedTuple):
    breaks: list[tuple[Any, ...]]
    files: list[tuple[Any, ...]]


def rankings_of(
    calls: Sequence[Call],
    contents: Contents,
    project: str,
    source: str,
    updated_at: datetime,
    copied: Collection[int] = (),
) -> Rankings:
    """Calls at the places in `copied` are another session's, and are left out."""
    if not contents.is_counted:
        return Rankings([], [])

    def place(at: datetime | None) -> tuple[int, str, str]:
        return int((at or updated_at).timestamp() // 3600), project, source

    breaks = [each for each in find_breaks(calls, contents) if each.call not in copied]
    files = costliest_files(contents.without(copied), FILES_A_SESSION)
    return Rankings(
        [(*place(b.at), b.position, b.cause, b.at_prompt, b.tokens, b.extra_usd) for b in breaks],
        [(*place(calls[-1].at), file.name, file.carried, file.usd) for file in files],
    )
