"""Shortening a quotation so that what stays is still word for word."""

import re

from compaction.context.messages import user
from compaction.context.sizes import estimate_text, fair_share
from compaction.context.text import clip, head
from compaction.handles import HANDLE, handle_of

_CUT = re.compile(rf" \[…(?: recall {HANDLE.pattern})?\] ")
_WORTH_A_HANDLE = 50
_SHORTEST_LINE = 16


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


def thinned(text: str, size: int) -> str:
    """Every line, with the longest cut short; or its ends, if that would leave only stubs."""
    if estimate_text(text) <= size:
        return text
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    longest = fair_share([estimate_text(f"{line}\n") for line in lines], size) - 1
    if longest < _SHORTEST_LINE:
        return ends("\n".join(lines), size)
    return "\n".join(clip(line, longest) for line in lines)
