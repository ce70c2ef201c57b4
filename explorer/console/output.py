"""Terminal output in which untrusted text is only ever text: no markup, no escape codes."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any, cast

from django.core.management import BaseCommand, CommandError
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from compaction.context.text import shorten

# Control characters but tab and newline, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPE_WIDTH = 200
_GAP = 2


def inert(text: str) -> str:
    """The same length as the text, so that ranges in it still hold."""
    return _CONTROL.sub("\ufffd", text)


def plain(text: str, style: str = "") -> Text:
    return Text(inert(text.replace("\r\n", "\n")), style)


def one_line(text: str, limit: int = 200) -> str:
    return shorten(" ".join(text.split()), limit)


def number(value: int | None) -> str:
    return "–" if value is None else f"{value:,}"


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "–"


def figures(*headers: str) -> list[Column]:
    return [Column(header, justify="right", no_wrap=True) for header in headers]


class Output:
    """Results go to standard output; progress and warnings go to standard error."""

    def __init__(self, command: BaseCommand) -> None:
        self._stdout = command.stdout
        self._console = _console(command.stdout._out)
        self._errors = _console(command.stderr._out)

    def json(self, value: Any) -> None:
        self._stdout.write(json.dumps(value, indent=2))  # ASCII, so no control code gets through

    def text(self, text: str | Text = "", style: str = "") -> None:
        self._console.print(plain(text, style) if isinstance(text, str) else text, soft_wrap=True)

    def stream(self, piece: str) -> None:
        """Text that more will follow on the same line."""
        self._console.print(plain(piece), end="", soft_wrap=True)

    def note(self, text: str) -> None:
        self._errors.print(plain(text, "dim"), soft_wrap=True)

    def table(self, columns: Iterable[Column | str], rows: Iterable[Iterable[str | Text]]) -> None:
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.padding = (0, 1, 0, 0)
        for row in rows:
            table.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in row))
        table.expand = self._console.is_terminal and any(column.ratio for column in table.columns)
        if self._console.is_terminal:
            self._console.print(table)
        else:  # a file has no use for the padding at the end of a line
            for line in self._console.render_lines(table, pad=False):
                self._stdout.write("".join(segment.text for segment in line).rstrip() + "\n")

    def figure_table(
        self, headings: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]]
    ) -> None:
        """Each row is a label and its figures. Columns that do not fit go in a further table."""
        labels = [one_line(label, self.width // 2) for label, _ in rows]
        room = self.width - max(map(cell_len, labels), default=0) - _GAP
        groups: list[list[int]] = []
        left = 0
        for index, heading in enumerate(headings):
            texts = [*heading.split(" ", 1), *(cells[index] for _, cells in rows)]
            if (size := max(map(cell_len, texts)) + _GAP) > left:
                groups.append([])
                left = room
            groups[-1].append(index)
            left -= size
        for group in groups:
            columns = figures(*(headings[index].replace(" ", "\n", 1) for index in group))
            chosen = ([cells[index] for index in group] for _, cells in rows)
            self.text()
            self.table(["", *columns], ([a, *b] for a, b in zip(labels, chosen, strict=True)))

    def facts(self, facts: dict[str, str]) -> None:
        """Labels and values, leaving out those that are empty."""
        width = max(map(len, facts)) + 2
        for label, value in facts.items():
            if value:
                self.text(Text.assemble((label.ljust(width), "dim"), plain(value)))

    def confirm(self, refusal: str, remedy: str) -> None:
        """Returns if the user says yes. `remedy` tells a script how to agree beforehand."""
        if not sys.stdin.isatty():
            raise CommandError(f"{refusal} {remedy}")
        self._errors.print("Go ahead? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CommandError(refusal)

    @property
    def width(self) -> int:
        return self._console.width

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None] | None]:
        """A bar that goes when the work is done. Only a terminal gets one."""
        if not self._errors.is_terminal:
            yield None
            return
        from rich import progress

        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        with progress.Progress(*columns, console=self._errors, transient=True) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)


def _console(file: object) -> Console:
    if isinstance(file, io.TextIOWrapper):
        file.reconfigure(errors="replace")  # a locale may lack a transcript's characters
    console = Console(file=cast("IO[str]", file), markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, _PIPE_WIDTH)
    return console
