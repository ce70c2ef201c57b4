"""Keeps escape codes in titles, transcripts and answers from reaching the terminal."""

import logging
import re
from typing import TextIO

# Control characters but tab and newline, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """The text with Unix line ends, and a replacement mark for each control character."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str, file: TextIO | None = None) -> None:
    """`print`, for what runs before or without a command's `Output`."""
    print(inert(text), file=file, flush=True)


class LogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return inert(super().format(record))
