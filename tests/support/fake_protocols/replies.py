"""What the replies of every protocol are made of."""

import itertools
import json
from dataclasses import dataclass

SIGNATURE = "c2lnbmF0dXJl"
ENCRYPTED = "ZW5jcnlwdGVk"
call_ids = itertools.count(1)


@dataclass
class Counts:
    prompt: int
    cached: int | None
    output: int
    reasoning: int
    cache_write: int | None = None
    cost: float | None = None


def known(**values):
    return {key: value for key, value in values.items() if value is not None}


def in_halves(arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]
