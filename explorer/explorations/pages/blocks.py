"""A page of a transcript as blocks: prompts and replies are open, and tool work is folded."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate

from compaction.context.messages import Message, ToolCall
from compaction.formats.plain_text import call_text, full_text
from explorer.explorations.models import EntryRow
from explorer.explorations.search.query import Query, marked

_SPEECH_CHARS = 12_000
_WORK_CHARS = 2500
_HINT_CHARS = 160
_BEFORE_HIT = 400
_TELLING_KEYS = ("command", "cmd", "file_path", "filePath", "path", "pattern", "description")


@dataclass(frozen=True, slots=True)
class Passage:
    """As much of a text as the page shows."""

    position: int
    text: str
    skipped: int
    """Characters left out before it, so that a hit deep in a long text is in view."""
    remaining: int
    pieces: list[tuple[str, bool]]
    """The text cut into (piece, whether it is a match); empty if nothing matches."""
    is_hit: bool
    best: int | None = None
    """Which of the pieces the page opens at."""


@dataclass(slots=True)
class Step:
    """One folded item: a tool call with its result, or other background text."""

    label: str
    hint: str
    passages: list[Passage]
    is_call: bool = False
    failed: bool = False

    @property
    def is_open(self) -> bool:
        return any(passage.is_hit for passage in self.passages)


@dataclass(slots=True)
class Block:
    kind: str
    """`prompt`, `reply`, `compaction`, or `work`, which has steps in place of a passage."""
    passage: Passage | None = None
    steps: list[Step] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return any(step.is_open for step in self.steps)

    @property
    def tally(self) -> list[tuple[str, int]]:
        return Counter(step.label for step in self.steps).most_common()

    @property
    def failures(self) -> int:
        return sum(step.failed for step in self.steps)


def fold(rows: Iterable[EntryRow], query: Query, hit: int | None = None) -> dict[int, list[Block]]:
    """The blocks of each Beat. The query's matches are marked in the message at `hit`."""
    folder = _Folder(query, hit)
    for row in rows:
        folder.add(row)
    return dict(folder.beats)


class _Folder:
    def __init__(self, query: Query, hit: int | None):
        self.beats: dict[int, list[Block]] = defaultdict(list)
        self._query, self._hit = query, hit
        self._waiting: dict[str, Step] = {}
        self._sought = ""
        """Of the texts in the hit's message, the one that matches best."""

    def add(self, row: EntryRow) -> None:
        message = row.entry.message
        if row.position == self._hit:
            self._sought = _best_text(message, self._query)
            if message.role == "tool" and self._sought:
                message = replace(message, text=self._sought)
        if row.kind in ("prompt", "compaction"):
            self._say(row, row.kind, message.text)
        elif row.kind == "carried":
            self._say(row, "prompt", message.text)
        elif row.kind == "return":
            self._step(row, "Context changed", "An earlier or edited context was made live.")
        elif message.role == "assistant":
            if message.reasoning:
                self._step(row, "Reasoning", message.reasoning)
            if message.text.strip():
                self._say(row, "reply", message.text)
            for call in message.tool_calls:
                step = self._step(row, call.name, _arguments(call), _hint(call))
                step.is_call, self._waiting[call.id] = True, step
        elif message.role != "tool":
            self._step(
                row, "System prompt" if message.role == "system" else "Injected", message.text
            )
        elif called := self._waiting.pop(message.tool_call_id, None):
            called.passages.append(self._passage(row, message.text, _WORK_CHARS))
            called.failed = message.is_error
        else:  # its call is on the page before
            label = f"Result of {message.tool_name or 'a tool'}"
            self._step(row, label, message.text).failed = message.is_error

    def _say(self, row: EntryRow, kind: str, text: str) -> None:
        self.beats[row.beat].append(Block(kind, self._passage(row, text, _SPEECH_CHARS)))

    def _step(self, row: EntryRow, label: str, text: str, hint: str = "") -> Step:
        blocks = self.beats[row.beat]
        if not blocks or blocks[-1].kind != "work":
            blocks.append(Block("work"))
        line = " ".join((hint or text)[:_HINT_CHARS].split())
        blocks[-1].steps.append(step := Step(label, line, [self._passage(row, text, _WORK_CHARS)]))
        return step

    def _passage(self, row: EntryRow, text: str, size: int) -> Passage:
        is_hit = row.position == self._hit and self._sought in ("", text)
        if not (match := self._query.best(text) if is_hit else None):
            return Passage(row.position, text[:size], 0, max(len(text) - size, 0), [], is_hit)
        start = max(match.start - _BEFORE_HIT, 0) if match.end > size else 0
        shown = text[start : start + size]
        pieces = marked(shown, self._query.ranges(shown))
        ends = list(accumulate(len(piece) for piece, _ in pieces))
        best = bisect_right(ends, match.start - start)
        remaining = len(text) - start - len(shown)
        return Passage(row.position, shown, start, remaining, pieces, is_hit, best)


def _best_text(message: Message, query: Query) -> str:
    """The part of a message that matches best, as the page shows it; empty if none matches."""
    texts = [message.text, message.reasoning, *map(_arguments, message.tool_calls)]
    if message.role == "tool":
        texts.append(full_text(message))
    qualities = {text: match.quality for text in texts if (match := query.best(text))}
    return max(qualities, key=qualities.__getitem__, default="")


def _arguments(call: ToolCall) -> str:
    """A tool call's arguments without JSON's escapes, as search sees them."""
    return call_text(call).partition("\n")[2] or "No arguments."


def _hint(call: ToolCall) -> str:
    arguments = call.input
    values = [*map(arguments.get, _TELLING_KEYS), *arguments.values()]
    return next((value for value in values if isinstance(value, str) and value), "")
