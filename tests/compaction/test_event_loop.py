"""A compaction leaves the caller's event loop free for the streams that share it."""

import asyncio
import threading

import pytest

from compaction import Plan, Strategy, assistant, compact, compactor, user

CHAT = [user("Where is it?"), assistant("In src/app.py."), user("Fix it."), assistant("Done.")]


@pytest.fixture
def run(monkeypatch):
    def run(plan):
        monkeypatch.setattr(compactor, "get_strategy", lambda id_: Strategy(id_, "", "", plan))
        return compact(CHAT, "theirs")

    return run


async def test_the_loop_turns_while_a_plan_computes(run):
    loop, turned = asyncio.get_running_loop(), threading.Event()

    async def plan(job):
        loop.call_soon_threadsafe(turned.set)
        return Plan("free" if turned.wait(10) else "stalled")

    assert (await run(plan)).text == "free"


async def test_a_plan_may_await_what_belongs_to_the_callers_loop(run):
    loop = asyncio.get_running_loop()
    answer = loop.create_future()

    async def plan(job):
        loop.call_soon(answer.set_result, "awaited")
        return Plan(await answer)

    assert (await run(plan)).text == "awaited"


async def test_the_result_is_scored_off_the_loop(monkeypatch):
    threads = []
    score = compactor.score
    monkeypatch.setattr(
        compactor, "score", lambda *pair: threads.append(threading.get_ident()) or score(*pair)
    )
    await compact(CHAT, "truncate")
    assert len(threads) == 1
    assert threads[0] != threading.get_ident()
