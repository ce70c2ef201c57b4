"""Terminal output in which untrusted text is only ever text: no markup, no escape codes."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO, Any, cast

from django.core.management import BaseCommand
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from compaction.context.meter import MeteredModel
from compaction.context.text import shorten
from explorer.common.consent import Consent
from explorer.common.errors import Refusal
from explorer.common.figures import total_cost
from explorer.common.terminal import inert

_PIPE_WIDTH = 200
_GAP = 2


def plain(text: str, style: str = "") -> Text:
    return Text(inert(text), style)


def one_line(text: str, limit: int = 200) -> str:
    return shorten(" ".join(text.split()), limit)


def number(value: int | None) -> str:
    return "–" if value is None else f"{value:,}"


def utc_time(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if moment else "–"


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

    def document(self, text: str) -> None:
        """Text for a file or a program, which is neither styled nor laid out."""
        self._stdout.write(inert(text))

    def stream(self, piece: str) -> None:
        """Text that more will follow on the same line."""
        self._console.print(plain(piece), end="", soft_wrap=True)

    def note(self, text: str) -> None:
        self._errors.print(plain(text, "dim"), soft_wrap=True)

    def table(
        self,
        columns: Iterable[Column | str],
        rows: Iterable[Iterable[str | Text]],
        *,
        ruled: bool = True,
    ) -> None:
        rule = box.SIMPLE_HEAD if ruled else None
        table = Table(*columns, box=rule, show_edge=False, pad_edge=False)
        table.padding = (0, 1 if ruled else 2, 0, 0)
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

    def ask(self, consent: Consent, *, agreed: bool, remedy: str = "Add --yes to agree.") -> None:
        """Says what would be sent, and returns if it may be. `remedy` is told to a script."""
        if consent.estimate:
            self.note(f"Estimate for {consent.what}, on {consent.model.ref}: {consent.estimate}.")
        if consent.warning:
            self.note(consent.warning)
        if consent.is_needed and not agreed:
            self.confirm("Nothing was sent.", remedy)

    def ask_if_costly(self, consent: Consent, *, agreed: bool) -> None:
        """For a command that scripts run without --yes: it asks only a person, about the price."""
        is_watched = sys.stdin is not None and sys.stdin.isatty() and self._errors.is_terminal
        self.ask(consent, agreed=agreed or not is_watched or not consent.is_costly)

    @contextmanager
    def cost_if_cut_short(self, model: MeteredModel | None) -> Iterator[None]:
        """After a failure or Ctrl-C, says what had been spent."""
        try:
            yield
        except BaseException:
            if model and any(usage.cost_usd for usage in model.usages):
                self.note(f"Model calls until then: {total_cost(model.usages)}.")
            raise

    def confirm(self, refusal: str, remedy: str) -> None:
        """Returns if the user says yes."""
        if not sys.stdin.isatty():
            raise Refusal(f"{refusal} {remedy}")
        self._errors.print("Go ahead? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refusal(refusal)

    @property
    def width(self) -> int:
        return self._console.width

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[..., None]]:
        """A bar while the work lasts, in a terminal only. Tell it `done, total[, label]`."""
        if not self._errors.is_terminal:
            yield lambda *_: None
            return
        from rich import progress

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            *progress.Progress.get_default_columns()[1:],
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
        )
        with progress.Progress(*columns, console=self._errors, transient=True) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total, step=label: bar.update(
                task, completed=done, total=total, description=inert(step)
            )


def _console(file: object) -> Console:
    if isinstance(file, io.TextIOWrapper):
        file.reconfigure(errors="replace")  # a locale may lack a transcript's characters
    console = Console(file=cast("IO[str]", file), markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, _PIPE_WIDTH)
    return console
