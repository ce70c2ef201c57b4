"""Sequences of numbers stored as `[start, end)` pairs, so that a long history stays a short row."""

from collections.abc import Iterable

Spans = list[list[int]]


def pack(numbers: Iterable[int]) -> Spans:
    spans: Spans = []
    for number in numbers:
        if spans and spans[-1][1] == number:
            spans[-1][1] += 1
        else:
            spans.append([number, number + 1])
    return spans


def unpack(spans: Spans) -> list[int]:
    return [number for start, end in spans for number in range(start, end)]


def extend(spans: Spans, numbers: Iterable[int]) -> Spans:
    return pack([*unpack(spans), *numbers])


def contains(spans: Spans, number: int) -> bool:
    return any(start <= number < end for start, end in spans)
