"""The sync's transactions, which leave room for other writers."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction


class _Turns:
    """SQLite keeps no queue: a waiting writer looks again every tenth of a second, and would miss
    the gaps between one batch and the next.
    """

    _GAP_SECONDS = 0.11
    _STRETCH_SECONDS = 0.3

    def __init__(self) -> None:
        self._stretch_began = self._last_ended = -math.inf

    @contextmanager
    def take(self) -> Iterator[None]:
        now = time.monotonic()
        rest = self._last_ended + self._GAP_SECONDS - now
        if rest <= 0 or now - self._stretch_began > self._STRETCH_SECONDS:
            time.sleep(max(rest, 0))
            self._stretch_began = time.monotonic()
        with transaction.atomic():
            yield
        self._last_ended = time.monotonic()


take_turn = _Turns().take
