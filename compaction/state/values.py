"""The state and its parts. Each part has the `index` of the message that it was read from."""

from dataclasses import dataclass
from typing import Literal

Ending = Literal["ok", "failed", "declined", "unknown"]
"""`declined`: the user refused it, so it never ran. `unknown`: no end was recorded."""


@dataclass(frozen=True, slots=True)
class Quote:
    """Words, exactly as they were written."""

    text: str
    index: int


@dataclass(frozen=True, slots=True)
class Todo:
    text: str
    index: int
    started: bool = False
    id: str = ""
    """What a task tool calls it; empty for an item of a list that is rewritten whole."""


@dataclass(frozen=True, slots=True)
class ChangedFile:
    path: str
    index: int
    edits: int = 1
    """How many were attempted."""
    last_edit: Ending = "ok"
    deleted: bool = False


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command that the agent issued, and how its latest run ended."""

    text: str
    """Whole if short; otherwise its start and its `parts`, with ellipses between."""
    index: int
    parts: tuple[str, ...]
    """The simple commands in it that matter, such as the push at the end of a chain."""
    ending: Ending
    exit_code: int | None = None
    output: str = ""
    """The lines of its output that tell most, on one line."""
    runs: int = 1
    outdated: bool = False
    """Of a check: files were edited after it ran."""


@dataclass(frozen=True, slots=True)
class State:
    """Everything is oldest first."""

    requests: tuple[Quote, ...] = ()
    rules: tuple[Quote, ...] = ()
    """The user's standing rules and corrections: sentences of the requests."""
    choices: tuple[Quote, ...] = ()
    """What the user replied when the coding tool put a question or a plan to them."""
    plan: Quote | None = None
    """The newest one that the user approved."""
    todos: tuple[Todo, ...] = ()
    """The open ones."""
    files: tuple[ChangedFile, ...] = ()
    effects: tuple[Command, ...] = ()
    """Commands that commit, push, publish, migrate, delete or install."""
    checks: tuple[Command, ...] = ()
    """The latest tests, build and lint, with any earlier failure that they did not settle."""
    answers: tuple[Quote, ...] = ()
    """The last thing that the assistant said in each turn."""
    summaries: tuple[Quote, ...] = ()
    """What earlier compactions wrote."""

    @property
    def goal(self) -> Quote | None:
        return self.requests[0] if self.requests else None

    @property
    def last_answer(self) -> Quote | None:
        return self.answers[-1] if self.answers else None
