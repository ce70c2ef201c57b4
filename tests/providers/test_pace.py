import asyncio

import pytest

from explorer.providers.client import pace


@pytest.fixture
def pauses(monkeypatch):
    """Reads a stream on a clock of its own, and returns the pauses that were made."""
    now, made, really_sleep = [1.0], [], asyncio.sleep

    async def sleep(seconds):
        made.append(seconds)
        now[0] += seconds
        await really_sleep(0)

    async def chunks(count, per_second, delay):
        for number in range(count):
            now[0] += delay
            if (due := 1 + number / per_second) > now[0]:
                now[0] = due
                await really_sleep(0)
            yield b"%d" % number

    async def read(count, per_second, delay=0):
        paced = pace.Paced(chunks(count, per_second, delay))
        assert [await paced.read() for _ in range(count)] == [b"%d" % n for n in range(count)]
        assert now[0] - 1 <= count * max(delay, 1 / per_second) + pace.LONGEST_PAUSE
        return made

    monkeypatch.setattr(pace, "monotonic", lambda: now[0])
    monkeypatch.setattr(pace.asyncio, "sleep", sleep)
    return read


async def test_a_long_fast_stream_is_read_in_batches_and_not_fallen_behind(pauses):
    made = await pauses(20_000, 200)
    assert sum(made) > 90
    assert max(made) == pace.LONGEST_PAUSE


@pytest.mark.parametrize(
    ("count", "per_second", "delay"),
    [(90, 200, 0), (2_000, 50, 0), (5_000, 800, 0), (2_000, 10_000, 0.005)],
    ids=["short", "slow", "very fast", "read by a busy server"],
)
async def test_other_streams_are_never_paused(pauses, count, per_second, delay):
    assert not await pauses(count, per_second, delay)
