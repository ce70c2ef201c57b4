"""The ledger's list of literals: the best that fit, each said once."""

import re
from collections.abc import Container, Mapping

from compaction.context.sizes import unrounded_estimate
from compaction.literals.finder import LETTERS, Kind

_LABELS: dict[Kind, tuple[str, str]] = {
    "path": ("- Paths: ", " "),
    "url": ("- URLs: ", " "),
    "identifier": ("- Identifiers: ", " "),
    "name": ("- Names: ", ", "),
    "number": ("- Numbers and codes: ", " "),
    "command": ("- Commands mentioned: ", " · "),
    "error": ("- Errors mentioned: ", " · "),
}
_REMAINDER = 3
_WORD = re.compile(f"[{LETTERS}]+")


def list_literals(ranked: Mapping[str, Kind], room: float, standing: Container[str]) -> list[str]:
    """List items of at most `room`, without what is `standing` in the context already."""
    left = room
    chosen: dict[str, Kind] = {}
    covered: set[str] = set()
    labelled: set[Kind] = set()
    for text, kind in ranked.items():
        if left < 1:
            break
        # Few are so short as to fit a remainder, and the rest need not be taken apart.
        if text in covered or (left < _REMAINDER and _cost(text, kind) > left):
            continue
        inner = _inner(text, kind)
        absorbed = [part for part in inner if part in chosen]
        cost = _cost(text, kind) - sum(_cost(part, chosen[part]) for part in absorbed)
        if kind not in labelled:
            cost += unrounded_estimate(f"\n{_LABELS[kind][0]}")
        if cost > left or text in standing:
            continue
        for part in absorbed:
            del chosen[part]
        chosen[text] = kind
        covered |= inner
        labelled.add(kind)
        left -= cost

    return [
        label + separator.join(texts)
        for kind, (label, separator) in _LABELS.items()
        if (texts := [text for text in chosen if chosen[text] == kind])
    ]


def _cost(text: str, kind: Kind) -> float:
    return unrounded_estimate(text + _LABELS[kind][1])


def _inner(text: str, kind: Kind) -> set[str]:
    """The shorter literals that listing this one lists too."""
    if kind in ("identifier", "number"):
        return set()
    inner = {*_WORD.findall(text), *text.split()}
    for position, character in enumerate(text):
        if character == "/":
            inner.update((text[:position], text[position + 1 :]))
    return inner - {text}
