"""A turn during which the real server's disk fills."""

import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.fake_provider import Answer
from tests.support.runs import ApiRun, Gate, probe_of
from tests.support.server import Server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits another's files."),
]


@contextmanager
def full_disk(server):
    import resource

    limit = resource.RLIMIT_FSIZE
    before = resource.prlimit(server.process.pid, limit, (0, resource.RLIM_INFINITY))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, limit, before)


@contextmanager
def answered_on_a_full_disk(run, model):
    """The disk is still full inside the block."""
    with Gate() as gate:
        model.queue(Answer(["Some ", gate, "more"]))
        events = run.events("During")
        next(events)
        with full_disk(run.server):
            gate.set()
            assert "Check the disk" in list(events)[-1]["message"]
            yield


def test_the_answer_is_kept_and_the_run_goes_on(app, model):
    run = ApiRun(app)
    with answered_on_a_full_disk(run, model):
        refused = run.post("ask", text="While full")
        assert refused.status_code == 503
        assert str(app.data_dir) in refused.json()["error"]
    during, after = run.ask("After")[-1]["run"]["turns"]
    assert (during["status"], during["assistantText"]) == ("interrupted", "Some more")
    assert (after["userText"], after["status"]) == ("After", "complete")
    assert "Some more" in (app.data_dir / run.id / "fanout.jsonl").read_text()


def test_it_is_saved_as_the_server_ends(provider, tmp_path):
    with (
        Server(tmp_path, provider.env) as server,
        answered_on_a_full_disk(run := ApiRun(server), provider),
    ):
        assert not (server.data_dir / run.id).exists()
    assert "Some more" in (server.data_dir / run.id / "fanout.jsonl").read_text()


def test_a_fan_out_that_cannot_be_saved_ends_once_there_is_room(app, model):
    with Gate() as gate:
        model.script = lambda body: Answer([gate, "Note."]) if probe_of(body) else "Fine."
        events = (run := ApiRun(app)).events("Go")
        next(event for event in events if event["type"] == "fanout-start")
        with full_disk(app):
            gate.set()
            assert list(events)[-1]["kind"] == "storage"
    [turn] = run.settled()["turns"]
    assert turn["status"] == "complete"
    assert len(turn["fanout"]) + len(turn["skipped"]) == 6


@pytest.mark.browser
def test_the_page_shows_the_text_and_offers_retry(app, model, page):
    with answered_on_a_full_disk(run := ApiRun(app), model):
        page.goto(run.url)
        expect(page.locator("#turn-0")).to_contain_text("Some more")
        expect(page.locator("#turn-0")).to_contain_text("as soon as there is room")
    expect(page.locator("#turn-0")).not_to_contain_text("as soon as there is room")
    expect(page.locator("#turn-0")).to_contain_text("Some more")
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#turn-1 .card.landed")).to_have_count(6)
