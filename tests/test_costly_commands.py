"""Commands ask a person before a costly call, never a script, and say what a failure had cost."""

import io
import json
import os
import signal

import pytest
from django.core.management import CommandError, call_command

from compaction import assistant, get_strategy, user
from explorer.common.jobs import stop_all
from explorer.common.threads import in_thread
from explorer.explorations.drafts.jobs import SummaryJob
from explorer.explorations.drafts.store import read_draft
from explorer.explorations.drafts.versions import live_context
from explorer.explorations.models import SourceSession
from explorer.explorations.sync.syncer import sync_file
from explorer.providers import open_model
from fanout import DEFAULT_PROBES, run_fanout
from tests.support.fake_provider import Answer
from tests.support.handover import long_log
from tests.support.model_calls import TOOLS, eventually

pytestmark = pytest.mark.django_db(transaction=True)

DEAR, CHEAP = "--model=openrouter/openai/o1-pro", "--model=openrouter/openai/gpt-4o-mini"
SUMMARY = "--strategy=through-line-and-facts"
PAID = {"cost": 0.25}


class Stream(io.StringIO):
    def __init__(self, text="", *, is_terminal=False):
        super().__init__(text)
        self.isatty = lambda: is_terminal


@pytest.fixture
def session(provider, tmp_path, monkeypatch, scratch_home):
    monkeypatch.setenv("OPENROUTER_API_KEY", "test-key")
    (scratch_home / ".claude").mkdir()
    sync_file(path := long_log(str(tmp_path)).write(tmp_path / "long.jsonl"))
    return str(path)


@pytest.fixture(params=["compact", "resume", "ask"])
def command(request, session, monkeypatch):
    """Runs with what is `typed` at a terminal, or with none, and returns standard error."""
    words = [request.param, session, SUMMARY]
    if request.param == "ask":
        words = ["sessions", "digest", "ask", "total.py"]

    def run(*more, typed=None):
        monkeypatch.setattr("sys.stdin", Stream(typed or "", is_terminal=typed is not None))
        errors = Stream(is_terminal=typed is not None)
        call_command(*words, *more, stdout=Stream(), stderr=errors)
        return errors.getvalue()

    return run


def test_a_person_is_asked_about_a_costly_call_and_a_script_is_only_told(command, provider):
    with pytest.raises(CommandError, match="Nothing was sent"):
        command(DEAR, typed="\n")
    assert not provider.requests
    assert "Go ahead?" in command(DEAR, typed="y\n")
    for told in (command(DEAR), command(DEAR, "--yes", typed=""), command(CHEAP, typed="")):
        assert "Estimate for" in told and "out, about $" in told and "Go ahead?" not in told
    assert len(provider.requests) == 4


def press_ctrl_c_at_the_second_call(provider, first):
    def script(body):
        if len(provider.requests) == 1:
            return Answer(first, usage=PAID)
        os.kill(os.getpid(), signal.SIGINT)
        return Answer("Half", stall=True)

    provider.script = script


@pytest.mark.parametrize("name", ["compact", "evaluate", "bench"])
def test_ctrl_c_tells_what_the_finished_calls_cost(session, provider, name):
    provider.models, provider.window = ["scripted"], 4000
    press_ctrl_c_at_the_second_call(provider, "Notes.")
    words = {"compact": [session, SUMMARY], "evaluate": [session, SUMMARY, "--min-tokens=500"]}
    errors = Stream()
    with pytest.raises(KeyboardInterrupt):
        call_command(
            name, *words.get(name, []), "--model=openrouter/scripted", "--yes", stderr=errors
        )
    assert "Model calls until then: at least $0.25" in errors.getvalue()


def test_an_interrupted_digest_build_has_its_cost_in_the_json(session, provider):
    press_ctrl_c_at_the_second_call(provider, "{}")
    words = ["digest", "build", "--model=openrouter/scripted", "--yes", "--json"]
    with pytest.raises(CommandError, match="Interrupted"):
        call_command("sessions", *words, stdout=(printed := Stream()), stderr=Stream())
    found = json.loads(printed.getvalue())
    assert found["atLeast"] == {"costUsd": 0.25} and "costUsd" not in found["usage"]


async def test_a_probe_that_times_out_keeps_the_cost_of_its_finished_call(provider, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "test-key")
    model = open_model("openrouter/scripted")
    await model.window()
    provider.queue(Answer(tool_calls=[("calculator", {})], usage=PAID), Answer("Half", stall=True))
    messages = [user("Hello"), assistant("Hi")]
    [result] = await run_fanout(messages, model, DEFAULT_PROBES[:1], tools=TOOLS, timeout=2)
    assert "No reply within" in result.error
    assert (result.usage.cost_usd, result.to_json()["costAtLeastUsd"]) == (None, 0.25)


async def test_stop_on_the_compact_screen_tells_what_the_finished_parts_cost(session, provider):
    provider.window = 4000
    provider.queue(Answer("Notes.", usage=PAID), Answer("Half", stall=True))
    row = await in_thread(SourceSession.objects.get)
    context, draft = await in_thread(lambda: (live_context(row), read_draft(row.public_id)))
    strategy, model = get_strategy("through-line-and-facts"), open_model("openrouter/scripted")
    (job := SummaryJob(row.pk, context, draft, strategy, model)).start(job.run())
    await eventually(lambda: len(provider.requests) == 2)
    await stop_all([job])
    assert "was stopped. It had cost at least $0.25" in SummaryJob.note(str(row.pk))
