"""Markdown that is still arriving."""

import re

from explorer.web.markdown.render import render_draft

_TAIL_CHARACTERS = 1_200
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")


class MarkdownStream:
    """Renders a growing text in linear time: finished blocks once, and only a short tail again."""

    def __init__(self) -> None:
        self._tail = ""

    def feed(self, text: str) -> tuple[str, str]:
        """The HTML that is now settled, and that of the tail which may still change."""
        self._tail += text
        cut, fence = self._cut()
        settled, self._tail = self._tail[:cut], fence + self._tail[cut:]
        return render_draft(settled), render_draft(self._tail)

    def flush(self) -> str:
        tail, self._tail = self._tail, ""
        return render_draft(tail)

    def _cut(self) -> tuple[int, str]:
        """Where the tail begins, and the fence line to reopen there if that is inside code."""
        cut = offset = 0
        opener, marks, after_blank = "", "", False
        *lines, unfinished = self._tail.split("\n")
        for line in lines:
            if after_blank and line[:1].strip():
                cut = offset
            fence = _FENCE.match(line)
            if fence and not marks:
                opener, marks = f"{fence[1][:20]}{fence[2][:40]}\n", fence[1]
            elif fence and fence[1].startswith(marks) and not fence[2].strip():
                opener = marks = ""
            after_blank = not marks and not line.strip()
            offset += len(line) + 1
        if len(self._tail) - cut <= _TAIL_CHARACTERS:
            return cut, ""
        # One long block is split for now; the finished answer is rendered whole.
        return (offset if len(unfinished) < _TAIL_CHARACTERS // 2 else len(self._tail)), opener
