"""Shortening a quotation so that what stays is still word for word."""

import re
from collections.abc import Iterable, Iterator

from compaction.context.messages import user
from compaction.context.sizes import estimate_text, unrounded_estimate
from compaction.context.text import head
from compaction.handles import HANDLE, handle_of

_CUT = re.compile(rf" \[…(?: recall {HANDLE.pattern})?\] ")
_WORTH_A_HANDLE = 50
_GONE = "…"
_HEADING = re.compile(r"#+ .{1,60}|(?:\d+\. )?\**[A-Z][\w /&-]{1,40}(?::\**|\*\*:?)")
_VITAL = re.compile(
    r"(?i)intent|goal|constraint|preference|pending|current|next|remain|in progress"
)


def ends(text: str, size: int) -> str:
    """Its head and tail within `size`, around a mark that says how to recall the rest."""
    if estimate_text(text) <= size:
        return text
    if earlier := _CUT.search(text):
        start, mark, end = text[: earlier.start()], earlier[0], text[earlier.end() :]
    else:
        start = end = text
        mark = f" [… recall {handle_of(user(text))}] " if size >= _WORTH_A_HANDLE else " […] "
    size -= estimate_text(mark)
    start = head(start, size * 3 // 5)
    end = head(end[-4 * size :][::-1], size - estimate_text(start))[::-1]
    return f"{start.rstrip()}{mark}{end.lstrip()}"


def thinned(summary: str, size: int) -> str:
    """Whole lines within `size`. The longest go first, and those on what is still to do go last."""
    if estimate_text(summary) <= size:
        return summary
    lines = [line.rstrip() for line in summary.split("\n") if line.strip() not in ("", _GONE)]
    sizes = [unrounded_estimate(f"{line}\n") for line in lines]
    vital = list(_are_vital(lines))
    excess = sum(sizes) - size
    gone: set[int] = set()
    for at in sorted(range(len(lines)), key=lambda at: (vital[at], -sizes[at])):
        if excess <= 0:
            break
        marks = 1 - (at - 1 in gone) - (at + 1 in gone)
        excess -= sizes[at] - marks * unrounded_estimate(f"{_GONE}\n")
        gone.add(at)
    if len(gone) > len(lines) * 0.9:
        return ends(summary, size)
    kept = (at for at in range(len(lines)) if at not in gone or at - 1 not in gone)
    return "\n".join(_GONE if at in gone else lines[at] for at in kept)


def _are_vital(lines: Iterable[str]) -> Iterator[bool]:
    is_vital = False
    for line in lines:
        if heading := _HEADING.fullmatch(line):
            is_vital = bool(_VITAL.search(line))
        yield is_vital or bool(heading)
