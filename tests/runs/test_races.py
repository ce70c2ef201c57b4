"""Awkward orders, forced by holding the database thread while callers come and go."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest
from django.test import RequestFactory

from compaction.context.model import ModelRef
from explorer.common.events import log_of
from explorer.common.jobs import stop_all
from explorer.common.threads import in_database, in_thread
from explorer.runs.api import views
from explorer.runs.engine import actions, turns
from explorer.runs.engine.jobs import jobs_of
from explorer.runs.store import runs
from explorer.runs.store.setups import Setup
from fanout import DEFAULT_PROBES
from tests.support.fake_provider import Answer
from tests.support.runs import probe_of

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
async def run_id(provider):
    """A run with one finished turn."""
    run = await in_database(runs.create_run, Setup(ModelRef.parse("vllm/scripted")))
    await actions.ask(run.id, "First")
    await idle(run.id)
    yield run.id
    await stop_all(jobs_of(run.id))


async def idle(run_id):
    await in_database(lambda: None)
    await asyncio.sleep(0.05)
    for job in jobs_of(run_id):
        await job.ended()


@asynccontextmanager
async def database_held():
    release = threading.Event()
    held = asyncio.ensure_future(in_database(release.wait))
    try:
        yield
        await asyncio.sleep(0.01)
    finally:
        release.set()
        await held


async def statuses(run_id):
    return await in_database(lambda: {c.status for c in runs.get_turn(run_id, 0).cards.all()})


async def test_probes_run_even_if_the_page_that_asked_has_gone(run_id):
    async with database_held():
        request = asyncio.create_task(actions.probe(run_id, 0))
        await asyncio.sleep(0.01)
        request.cancel()
    await idle(run_id)
    assert await statuses(run_id) == {"landed"}


async def test_stop_reaches_probes_that_were_asked_for_a_moment_before(run_id, provider):
    provider.script = lambda body: Answer(stall=True)
    async with database_held():
        requests = asyncio.gather(
            actions.probe(run_id, 0, DEFAULT_PROBES[:1]), actions.stop(run_id)
        )
    await requests
    assert await statuses(run_id) == {"landed", "skipped"}


async def test_other_pages_hear_of_a_change_whose_own_page_has_gone(run_id):
    log, began, release = log_of(run_id), threading.Event(), threading.Event()
    cursor = log.end

    def rename(run_id):
        began.set()
        release.wait()
        runs.rename(run_id, "Mine")

    request = asyncio.create_task(actions.change(rename, run_id))
    await in_thread(began.wait)
    request.cancel()
    release.set()
    assert [event.type for event in await asyncio.wait_for(log.read(cursor), 5)] == ["changed"]


async def test_a_stream_ends_with_an_error_when_its_run_is_deleted(run_id, provider):
    provider.script = lambda body: Answer(stall=True) if probe_of(body) else "Fine."
    request = RequestFactory().post("/", {"text": "Second"}, "application/json")
    frames = aiter((await views.ask(request, run_id=run_id)).streaming_content)
    while b"fanout-start" not in await anext(frames):
        pass
    await actions.delete(run_id)
    rest = b"".join([frame async for frame in frames])
    assert rest.endswith(b'{"type":"error","message":"No such run. It may have been deleted."}\n\n')


async def test_stop_ends_a_turn_that_has_no_job_behind_it(run_id):
    await in_database(turns.begin, run_id, "Second")
    await actions.stop(run_id)
    assert (await in_database(runs.get_turn, run_id, 1)).status == "interrupted"
