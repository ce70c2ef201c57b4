"""Each real tool records a session, and each resumes what we make of it."""

import json
import re

import pytest

from explorer.transcripts.registry import read_file
from tests.support.coding_tools import TOOLS
from tests.support.handover import (
    LAST_ANSWER,
    NEEDLE,
    RULE,
    long_log,
    ours,
    record_session,
    sent,
)
from tests.support.transcripts import said

pytestmark = [pytest.mark.coding_tool, pytest.mark.slow]


def resumed(path, tool, *options):
    done = ours("resume", *path, "--to", tool.name, *options, "--json", cwd=tool.project)
    return json.loads(done.stdout)


@pytest.mark.parametrize("source", TOOLS)
def test_a_session_goes_on_in_every_tool(source, coding_tool, provider):
    tools = {name: coding_tool(name) for name in TOOLS}
    (tools[source].home / ".claude").mkdir()
    original = record_session(tools[source])
    before = original.read_bytes()
    for tool in tools.values():
        done = resumed([original], tool, "--budget=1000")
        request = sent(tool.ask("What is left?", resume=done["nativeId"]))
        assert RULE in request and LAST_ANSWER in request, tool.name
        assert NEEDLE not in request and request.count("lorem ipsum") < 20, tool.name
        continued = read_file(done["path"])
        assert said(continued) == ["What is left?"]
        assert continued.forked_from == read_file(original).id
    assert original.read_bytes() == before


@pytest.mark.parametrize("name", TOOLS)
def test_masked_calls_stay_native_and_the_agent_recalls_one(name, coding_tool, provider):
    tool = coding_tool(name)
    record_session(tool)
    done = resumed([], tool, "--strategy=mask-tool-output", "--budget=1000")

    def follow_the_note(body):
        provider.script = lambda body: "I have it."
        command = re.search(r"run `(\S+ recall [^`]+) QUERY`", sent(body))[1]
        handle = re.search(r"recall (r-[0-9a-f]{8})", sent(body))[1]
        return tool.shell(f"{command} {handle}; echo routes=$(grep -vc Iface /proc/net/route).")

    provider.reset()
    provider.script = follow_the_note
    last = sent(tool.ask("What did the first listing say?", resume=done["nativeId"]))
    first = provider.requests[0]
    turns = sent(first.get("messages") or first["input"])
    assert turns.count(f'"name": "{tool.shell_tool}"') == 3 and NEEDLE not in turns
    assert "signature" not in turns and "encrypted_content" not in turns
    assert NEEDLE in last
    assert "routes=0." in last, "the tool must see no network but loopback"


def test_codex_lists_it_under_its_title(coding_tool):
    codex = coding_tool("codex")
    done = resumed([long_log(codex.project).write()], codex)
    with codex.app_server() as call:
        [listed] = call("thread/list", {"cwd": str(codex.project)})["data"]
    assert (listed["id"], listed["preview"]) == (done["nativeId"], done["title"])


def test_claude_code_finds_it_by_its_title_in_a_long_and_unusual_folder(coding_tool):
    claude = coding_tool("claude-code")
    claude.project = claude.project / ("é 🙂_" * 20) / ("deep" * 30)
    claude.project.mkdir(parents=True)
    done = resumed([long_log(claude.project).write()], claude)
    assert RULE in sent(claude.ask("What is left?", resume=done["title"]))
    claude.ask("A session of its own.")
    assert str(claude.sessions()[-1].parent) in done["path"]
