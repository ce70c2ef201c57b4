import asyncio
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError

from compaction.context.model import Traits
from explorer.digests.builds import Build
from explorer.digests.models import Digest
from explorer.digests.pipeline import Recipe
from explorer.explorations.models import SourceSession
from fanout.admission import answering
from tests.support.digests import ANALYSIS, cart_log, script, sessions, stage_of
from tests.support.fake_protocols import prompt_text
from tests.support.fake_provider import Answer
from tests.support.scripted_model import ScriptedModel
from tests.support.transcripts import ClaudeLog, tool_use

pytestmark = pytest.mark.django_db(transaction=True)

PAID = ("--model", "openai/gpt-4o")


@pytest.fixture(autouse=True)
def scripted(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    provider.script = script()


def build(*options, command=("digest", "build")):
    report = sessions(*command, *options, "--json")
    return report["digested"], report["skipped"], report["failed"]


def index(*options):
    return build(*options, command=["index"])


def digest(name="cart"):
    return sessions("show", name, "--json")["digest"]


def stages(provider):
    return [stage_of(body) for body in provider.requests]


def write_several(*names):
    """The first is the newest."""
    for age, name in enumerate(names):
        at = datetime.now(UTC) - timedelta(days=age)
        ClaudeLog(name, at=at).turn(f"about {name}").write()


def long_log(beats=60):
    log = ClaudeLog("long")
    for number in range(1, beats + 1):
        log.turn(f"Step marker{number}x " + "lorem ipsum " * 30, "Done. " + "dolor sit " * 40)
    return log


def test_a_digest_joins_what_the_model_says_to_what_the_transcript_states():
    path = cart_log().write()

    assert build() == (1, 0, 0)

    found = digest()
    assert (found["summary"], found["tags"]) == (ANALYSIS["summary"], ["python", "rounding-errors"])
    assert (found["solutionType"], found["success"]) == ("bug-fix", "yes")
    assert (found["toolsUsed"], found["relatedFiles"]) == (["Read"], ["cart.py"])
    assert (found["languages"], found["metrics"]["beats"]) == (["Python"], 3)
    assert [(p["firstBeat"], p["lastBeat"]) for p in found["phases"]] == [(1, 1), (2, 3)]
    assert [(f["beat"], f["supported"]) for f in found["facts"]] == [(1, True), (2, True)]
    assert "coverage" not in found
    assert digest(path) == found
    assert "Test it (beats 2–3)" in sessions("show", "cart")


def test_the_stages_share_one_prefix_and_each_sends_its_schema(provider):
    cart_log().write()

    build()

    assert stages(provider) == ["analysis", "phases", "facts"]
    assert len({json.dumps(body["messages"][:-1]) for body in provider.requests}) == 1
    schemas = [body["response_format"]["json_schema"]["schema"] for body in provider.requests]
    assert [schema["required"] for schema in schemas] == [list(ANALYSIS), ["phases"], ["facts"]]


def test_only_new_and_changed_sessions_are_digested_again(provider):
    log = cart_log()
    log.write()
    write_several("other")
    build()
    provider.requests.clear()

    assert (build(), provider.requests) == ((0, 2, 0), [])
    log.turn("One more thing").write()
    assert digest()["stale"]
    assert "Stale" in sessions("show", "cart")
    assert build() == (1, 1, 0)
    assert not digest()["stale"]
    assert build("--force") == (2, 0, 0)


def test_the_newest_go_first():
    write_several("new", "middle", "old")

    assert sessions("digest", "build", "--limit", 2, "--json")["digested"] == 2

    assert {d.session.key for d in Digest.objects.all()} == {"new", "middle"}


def test_index_is_one_call_into_the_same_store_however_long_the_session(provider):
    long_log().write()

    assert (index(), stages(provider)) == ((1, 0, 0), ["analysis"])
    assert "only part of the session" in digest("long")["coverage"]
    assert len(prompt_text(provider.requests[0])) < 1800 * 4
    assert index() == (0, 1, 0)
    assert build() == (1, 0, 0)
    assert (index(), Digest.objects.count()) == ((0, 1, 0), 1)


def test_indexing_again_keeps_the_facts_and_says_when_they_are_old():
    log = cart_log()
    log.write()
    build()
    log.turn("More").write()

    assert index("-v") == (1, 0, 0)

    found = digest()
    assert (len(found["facts"]), found["complete"]) == (2, False)
    assert "which is stale" in found["notes"][0]


def test_a_long_session_is_read_in_parts_that_fit_the_window(provider):
    provider.window = 4096
    long_log().write()

    build()

    parts = [prompt_text(body) for body in provider.requests if stage_of(body) == "summary"]
    assert len(parts) > 2
    assert all(any(f"marker{n}x" in part for part in parts) for n in range(1, 61))
    assert all(len(prompt_text(b)) / 4 + b["max_tokens"] < 4096 for b in provider.requests)
    assert "from a summary" in digest("long")["coverage"]


def test_the_ledger_stands_in_for_a_summary_that_fails(provider):
    provider.script = script(summary=Answer("And then", cut_off=True))
    long_log().write()

    assert build("--budget", 1000) == (1, 0, 0)
    assert "ledger stood in" in digest("long")["notes"][0]


def test_a_prompt_that_overflows_is_made_smaller(provider):
    long_log().write()
    provider.queue(Answer(status=400, error="This model's maximum context length is 1024 tokens"))

    assert index() == (1, 0, 0)

    first, second = (len(prompt_text(body)) for body in provider.requests)
    assert second < first * 0.7


@pytest.mark.parametrize("bad", ["Sure!", '{"summary": "cut', ANALYSIS | {"success": "banana"}])
def test_a_bad_reply_gets_one_repair(provider, bad):
    cart_log().write()
    provider.queue(bad if isinstance(bad, str) else json.dumps(bad))

    assert index() == (1, 0, 0)
    assert "cannot be used" in provider.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("failure", ["no JSON", Answer(status=400, error="refused")])
def test_one_failing_session_stops_no_other(provider, failure):
    write_several("first", "cursed", "last")
    provider.script = script(analysis=lambda b: failure if "cursed" in str(b) else ANALYSIS)

    report = sessions("index", "--json")

    assert (report["digested"], report["failed"]) == (2, 1)
    assert report["failures"][0]["id"] == "claude-code:cursed"
    assert sum("cursed" in str(body) for body in provider.requests) <= 2
    provider.script = script()
    assert index() == (1, 2, 0)


def test_unusable_facts_leave_the_rest_of_the_digest(provider):
    cart_log().write()
    provider.script = script(facts="I cannot.")

    assert build() == (1, 0, 0)
    assert "no usable facts in two tries" in digest()["notes"][0]


def test_a_refused_key_ends_the_build_at_once(provider):
    write_several(*"abcdefghij")
    provider.script = lambda body: Answer(status=401, error="bad key")

    with pytest.raises(CommandError, match="OPENAI_API_KEY"):
        index(*PAID, "--yes")
    assert len(provider.requests) <= 4


def test_nothing_is_sent_to_a_paid_model_without_consent(provider, monkeypatch):
    cart_log().write()
    with pytest.raises(CommandError, match="--yes"):
        build(*PAID)
    told = sessions("digest", "build", *PAID, "--dry-run")
    assert "will leave this machine" in told
    assert "about $0.0" in told

    monkeypatch.setattr("sys.stdin", keyboard := io.StringIO("n\ny\n"))
    keyboard.isatty = lambda: True
    with pytest.raises(CommandError, match="Nothing was sent"):
        build(*PAID)
    assert provider.requests == []
    assert build(*PAID) == (1, 0, 0)


def test_max_cost_is_never_passed(provider):
    write_several(*"abcdefghij")
    costly = Answer(json.dumps(ANALYSIS), usage={"prompt": 400, "cached": 0, "output": 400})
    provider.script = script(analysis=costly)

    report = sessions("index", *PAID, "--max-cost", "0.02", "--json")

    assert (report["digested"], report["remaining"]) == (3, 7)
    assert report["usage"]["costUsd"] == pytest.approx(0.015)
    with pytest.raises(CommandError, match=r"price .* is unknown"):
        index("--model", "openai/unheard-of", "--max-cost", "1")


def test_max_cost_allows_for_a_model_that_must_think(provider):
    write_several("a")
    provider.queue(Answer(reasoning="Let me think.", cut_off=True))
    report = sessions("index", *PAID, "--max-cost", "0.02", "--json")
    assert (report["digested"], report["remaining"], len(provider.requests)) == (0, 1, 1)


def test_keys_are_masked_wherever_they_stand(provider):
    key = "sk-ant-" + "a1B2" * 10
    log = ClaudeLog().user(f"use {key}").reply(tool_use("a", "Bash", command=f"x\n{key}"))
    log.result("a", "y" * 460 + f" {key}").reply(f"I used {key}").write()

    build()
    sessions("digest", "ask", f"Which Bash command had {key}?")

    assert stages(provider)[-1] == "ask"
    assert "a1B2" not in str(provider.requests)
    assert prompt_text(provider.requests[0]).count("[masked]") == 4


def test_digesting_gives_way_to_an_answer_on_a_slot_server():
    cart_log().write()
    sessions("sync")

    async def scenario():
        asked, answered = asyncio.Event(), asyncio.Event()

        async def reply(request):
            asked.set()
            await answered.wait()
            return json.dumps(ANALYSIS)

        model = ScriptedModel(reply, traits=Traits(server="one", admission="serial"))
        recipe = await Recipe.for_model(model, complete=False)
        job = await Build.plan(SourceSession.objects.all(), model, recipe)
        running = asyncio.create_task(job.run())
        await asked.wait()
        with answering(model):
            answered.set()
            await asyncio.sleep(0.05)
            assert (len(model.requests), job.digested) == (1, [])
        await running
        assert (len(model.requests), len(job.digested)) == (2, 1)

    asyncio.run(scenario())
