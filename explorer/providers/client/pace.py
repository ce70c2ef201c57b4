"""Reading a fast stream in batches, since waking for a token costs far more than reading it."""

import asyncio
from collections.abc import AsyncIterator
from time import monotonic

LONGEST_PAUSE = 1 / 3
_SLOWEST, _FASTEST = 80, 600
"""Chunks a second. A slower stream is read along with, and a faster one comes in batches anyway."""


class Paced:
    """A response's chunks, with a pause each time that we have caught up with the sender."""

    def __init__(self, chunks: AsyncIterator[bytes]) -> None:
        self._chunks = chunks
        self._count = 0
        self._began = 0.0
        self._caught_up = False
        self._loop_has_run = True

    async def read(self, *, hurry: bool = False) -> bytes | None:
        if self._caught_up and not hurry and (pause := self._pause()):
            await asyncio.sleep(pause)
        if self._loop_has_run:
            self._loop_has_run = False
            asyncio.get_running_loop().call_soon(self._note_loop)
        asked = monotonic()
        chunk = await anext(self._chunks, None)
        # Time alone would not tell, as a busy thread delays even a read from the buffer.
        self._caught_up = self._loop_has_run and monotonic() - asked > 0.001
        self._count, self._began = self._count + 1, self._began or monotonic()
        return chunk

    def _note_loop(self) -> None:
        self._loop_has_run = True

    def _pause(self) -> float:
        """It grows with the stream's age and speed, so that a short answer is never held back."""
        age = monotonic() - self._began
        if age < 0.5 or not _SLOWEST < (speed := self._count / age) < _FASTEST:
            return 0
        return min(age / 50, speed / 500, LONGEST_PAUSE)
