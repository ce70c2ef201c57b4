"""Sessions that the pinned tools have just written. When a format moves, these fail."""

import json
from collections import Counter

import pytest
from django.db.models import Sum

from explorer.explorations.models import SourceSession, UsageRow
from explorer.explorations.sync.syncer import sync
from explorer.transcripts.overhead import injected_parts
from tests.support.fake_provider import Answer, last_text

pytestmark = [pytest.mark.coding_tool, pytest.mark.slow, pytest.mark.django_db]

OUTPUT = 11
RULES = "Count in metres. " * 20


def bill_alike(provider, script=lambda body: Answer("Noted.")):
    def billed(body):
        answer = script(body)
        answer.usage = {"output": OUTPUT} | (answer.usage if answer.usage is not True else {})
        return answer

    provider.script = billed


def synced(provider):
    """The first session, its fork and its sub-agents, once every request is seen to count once."""
    assert sync().problems == []
    assert UsageRow.objects.aggregate(n=Sum("output"))["n"] == OUTPUT * len(provider.requests)
    first, fork = SourceSession.objects.matching().top_level().order_by("forked_from")
    assert fork.forked_from == first.public_id
    said = [entry.message.text for entry in fork.entries()]
    assert "How many crates?" in said
    assert (said[-2:], fork.call_count) == (["And barrels?", "Noted."], 1)
    assert first.compactions == 1
    assert Counter(call.purpose for call in first.calls())["compaction"] == 1
    entries = list(first.entries())
    for call in first.calls():
        if call.purpose == "reply":
            assert entries[call.position].reported_tokens == call.prompt
    return first, list(first.subagents.all())


def tools_of(call):
    return [part.name for part in call.preamble.parts if part.kind == "tool"]


def test_claude_code(coding_tool, provider):
    claude = coding_tool("claude-code")
    (claude.project / "CLAUDE.md").write_text(RULES)
    task = {"description": "Count", "prompt": "Count them.", "run_in_background": False}
    delegations = [Answer(tool_calls=[("Agent", task)])]
    bill_alike(provider, lambda body: delegations.pop() if delegations else Answer("Noted."))
    claude.ask("How many crates?")
    session = claude.sessions()[0].stem
    claude.ask("And barrels?", resume=session, options=["--fork-session"])
    claude.ask("/compact", resume=session)
    claude.ask("Go on.", resume=session)

    first, [agent] = synced(provider)

    assert [beat.prompt for beat in first.beats()] == ["How many crates?", "Go on."]
    assert (agent.title, agent.call_count) == ("Count", 1)
    call = first.calls()[0]
    offered = [tool for tool in provider.requests[0]["tools"] if not tool.get("defer_loading")]
    assert tools_of(call) == [tool["name"] for tool in offered]
    attached = [part for position, part in first.attachments() if position <= call.position]
    assert {"instructions", "skills"} <= {part.kind for part in attached}
    sizes = sum(part.tokens for part in [*call.preamble.parts, *attached])
    assert sizes == pytest.approx(call.prompt, rel=0.1)


def test_codex(coding_tool, provider):
    codex = coding_tool("codex")
    (codex.project / "AGENTS.md").write_text(RULES)

    def delegate(body):
        last = last_text(body)
        if last == "How many crates?":
            return Answer(tool_calls=[("multi_agent_v1/spawn_agent", {"message": "Count them."})])
        if "agent_id" in last:
            waiting = {"targets": [json.loads(last)["agent_id"]]}
            return Answer(tool_calls=[("multi_agent_v1/wait_agent", waiting)])
        return Answer("Noted.")

    bill_alike(provider, delegate)
    codex.ask("How many crates?")
    session = min(codex.sessions(), key=lambda path: path.stem[-36:]).stem[-36:]
    codex.run("exec", "--skip-git-repo-check", "fork", session, "And barrels?")
    codex.ask("Go on.", resume=session, options=["-c", "model_auto_compact_token_limit=100"])

    first, [agent] = synced(provider)

    assert [beat.prompt for beat in first.beats()] == ["How many crates?", "Go on."]
    assert (agent.beat_count, agent.call_count) == (0, 1)
    assert first.window and first.calls()[0].preamble.system_mark
    injected = (entry.message.text for entry in first.entries() if entry.kind == "injected")
    assert "instructions" in {part.kind for text in injected for part in injected_parts(text)}


def test_pi(coding_tool, provider):
    """It has no sub-agents."""
    pi = coding_tool("pi")
    (pi.project / "AGENTS.md").write_text(RULES)
    settings = {"compaction": {"keepRecentTokens": 1}}
    (pi.home / ".pi/agent/settings.json").write_text(json.dumps(settings))
    full = {"prompt": 1_990_000}
    bill_alike(
        provider,
        lambda body: Answer("Noted.", usage=full if last_text(body) == "Fill it." else True),
    )
    pi.ask("How many crates?")
    session = str(pi.sessions()[0])
    pi.ask("And barrels?", options=["--fork", session])
    pi.ask("Fill it.", resume=session)

    first, _ = synced(provider)

    call = first.calls()[0]
    assert tools_of(call) == [tool["name"] for tool in provider.requests[0]["tools"]]
    assert "instructions" in {part.kind for part in call.preamble.parts}
    assert call.recorded_cost
