"""After `connect`, each real tool's own compaction is followed by what its summary lost."""

import re
from dataclasses import replace

import pytest

from explorer.handover.connections import apply, changes_for
from explorer.transcripts.stores import native_id
from tests.support.coding_tools import TOOLS
from tests.support.fake_provider import Answer
from tests.support.handover import FIRST_REQUEST, NEEDLE, RULE, record_session, sent

pytestmark = [pytest.mark.coding_tool, pytest.mark.slow]

SUMMARY = "Some listings were read."
FULL = {"prompt": 995_000, "cached": 0}
RECALL = {
    "claude-code": (
        "mcp__context-explorer__recall",
        "--allowedTools=mcp__context-explorer__recall",
    ),
    # Unless it is required, Codex does not wait for a server before its first request.
    "codex": (
        "mcp__context_explorer/recall",
        "--config=mcp_servers.context-explorer.required=true",
    ),
    "pi": ("mcp__context_explorer__recall", "--no-skills"),
}


def connect(tool):
    apply(changes_for(tool.name))
    if tool.name == "codex":
        tool.approve_hooks()


def our_records(request):
    return "".join(re.findall(r"<record-.*?</record-", sent(request)))


@pytest.mark.parametrize("name", TOOLS)
def test_after_a_manual_compaction_the_rule_is_back_and_recall_works(name, coding_tool, provider):
    tool = coding_tool(name)
    session = native_id(record_session(tool).name)
    connect(tool)
    provider.script = lambda body: SUMMARY
    tool.compact(session)
    provider.reset()
    recall, option = RECALL[name]
    provider.queue(Answer(tool_calls=[(recall, {"query": "warehouse cents"})]), "I have it.")
    last = tool.ask("Go on.", resume=session, options=[option])
    first = provider.requests[0]
    assert SUMMARY in sent(first) and NEEDLE not in sent(first)
    assert f"--session {session} QUERY" in sent(first)
    # Codex keeps the user's requests itself, so the hook does not repeat the rule.
    assert RULE in sent(first) and (RULE in our_records(first)) == (name != "codex")
    assert NEEDLE in our_records(last)


@pytest.mark.parametrize("name", TOOLS)
def test_after_an_automatic_compaction_the_next_step_knows_the_effects(name, coding_tool, provider):
    connect(tool := coding_tool(name))
    commit = tool.shell("git commit -m 'Round the total' || true")
    provider.queue(commit, tool.shell("true"), replace(tool.shell("echo " * 30), usage=FULL))
    provider.script = lambda body: SUMMARY
    tool.ask(FIRST_REQUEST)
    [next_step] = [request for request in provider.requests if SUMMARY in sent(request)]
    assert "Round the total" in our_records(next_step)


def test_pi_is_not_woken_when_it_compacts_after_its_answer(coding_tool, provider):
    connect(pi := coding_tool("pi"))
    provider.queue(pi.shell("true"), Answer("That is all. " * 20, usage=FULL))
    provider.script = lambda body: SUMMARY
    pi.ask(FIRST_REQUEST)
    assert not any(SUMMARY in sent(request) for request in provider.requests)
    assert "Kept by Context Explorer" in pi.sessions()[0].read_text()
