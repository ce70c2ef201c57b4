"""200 open pages while 50 turns stream: every page must be sent every word and every card."""

import asyncio
import re
import time

import httpx
from websockets.asyncio.client import connect

from tests.benchmarks.rig import cpu_seconds, deltas, instant_app, resident_mb, streaming
from tests.support.runs import ApiRun

TURNS, PAGES_A_TURN, DELTAS, RATE = 50, 4, 300, 20


def letters(html):
    return re.sub(r"<[^>]*>|Copy|python|[^A-Za-z]", "", html)


async def watch(socket):
    """What was streamed to one page before the finished turn replaced it, and its cards."""
    settled, tail, cards = "", "", set()
    async for frame in socket:
        for swap in frame.split('<div hx-swap-oob="')[1:]:
            target, _, html = swap.partition('">')
            if target == "beforeend:#stream-0":
                settled += html
            elif target == "innerHTML:#tail-0":
                tail = html
        cards.update(re.findall(r'landed" data-probe="([\w-]+)', frame))
        if len(cards) == 6:
            return letters(settled + tail)
    raise AssertionError("A socket was closed.")


async def crowd(server, runs):
    address = server.url.replace("http", "ws")
    sockets = [
        await connect(f"{address}/ws/runs/{run.id}", origin=server.url, proxy=None)
        for run in runs
        for _ in range(PAGES_A_TURN)
    ]
    began, limits = time.perf_counter(), httpx.Limits(max_connections=TURNS)
    async with httpx.AsyncClient(
        base_url=server.url, timeout=120, limits=limits, trust_env=False
    ) as client:
        asks = (
            client.post(f"{run.path}/ask", json={"text": streaming(DELTAS, RATE)}) for run in runs
        )
        responses, seen = await asyncio.gather(
            asyncio.gather(*asks), asyncio.gather(*map(watch, sockets))
        )
    seconds = time.perf_counter() - began
    await asyncio.gather(*(socket.close() for socket in sockets))
    whole = letters("".join(deltas(DELTAS)))
    print(f"{seen.count(whole)} of {len(seen)} pages were streamed every word; all got six cards")
    complete = sum(response.text.count('"type":"delta"') == DELTAS for response in responses)
    print(f"{complete} of {TURNS} SSE readers got every delta")
    print(f"{seconds:.1f} s for answers that take {DELTAS / RATE:.0f} s")


def main():
    with instant_app() as server:
        runs, cpu = [ApiRun(server) for _ in range(TURNS)], cpu_seconds(server)
        asyncio.run(asyncio.wait_for(crowd(server, runs), 300))
        print(f"The server: {cpu_seconds(server) - cpu:.1f} s of CPU, {resident_mb(server):.0f} MB")


if __name__ == "__main__":
    main()
