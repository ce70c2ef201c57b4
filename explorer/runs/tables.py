"""A table of figures in the terminal."""

import re
from collections.abc import Iterable, Sequence

from django.core.management.base import OutputWrapper
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_UNBOUNDED = 1000


def print_table(
    stdout: OutputWrapper,
    title: str,
    headings: Sequence[str],
    rows: Iterable[tuple[str, Sequence[str]]],
    notes: Iterable[str] = (),
) -> None:
    """Each row is a label and its figures. No figure is ever cut to fit the window."""
    table = Table("", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(heading.replace(" ", "\n", 1), justify="right", no_wrap=True)
    for label, cells in rows:
        table.add_row(_plain(label), *map(_plain, cells))
    console = Console(force_terminal=stdout.isatty(), width=_UNBOUNDED)
    with console.capture() as capture:
        console.print(_plain(title), style="bold")
        console.print(table)
        for note in notes:
            console.print(_plain(note))
    stdout.write(capture.get())


def _plain(text: str) -> Text:
    """Titles and labels come from models and files: neither markup nor escape codes."""
    return Text(_CONTROL.sub(" ", text))
