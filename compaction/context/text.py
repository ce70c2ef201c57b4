"""Small pieces of text that several modules write."""

import re

from compaction.context.sizes import estimate_text


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def head(text: str, size: int) -> str:
    """The longest start of the text within `size`, ending at a break if one is near."""
    piece = text[: max(size, 0) * 4]
    while piece and (actual := estimate_text(piece)) > size:
        piece = piece[: len(piece) * size // actual]
    if len(piece) < len(text):
        for separator in ("\n\n", "\n", " "):
            if (cut := piece.rfind(separator, len(piece) * 3 // 4)) > 0:
                return piece[: cut + len(separator)]
    return piece


def clip(text: str, size: int) -> str:
    """Within `size` tokens, with an ellipsis if it had to be cut."""
    return text if estimate_text(text) <= size else f"{head(text, size - 1).rstrip()}…"


def shorten(text: str, length: int) -> str:
    """Within `length` characters, with an ellipsis if it had to be cut."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def fenced(text: str) -> str:
    """As a markdown code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def parts(text: str, size: int) -> list[str]:
    """Pieces within `size` that join up to the whole text."""
    pieces, start = [], 0
    while start < len(text):
        pieces.append(head(text[start : start + size * 4 + 1], size) or text[start])
        start += len(pieces[-1])
    return pieces
