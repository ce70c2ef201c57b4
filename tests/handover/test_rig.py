"""The rig that the other tests of the real tools stand on."""

import json

import pytest

from tests.support.coding_tools import TOOLS

pytestmark = [pytest.mark.coding_tool, pytest.mark.slow]


@pytest.mark.parametrize("name", TOOLS)
def test_a_tool_runs_commands_and_sees_no_network_but_loopback(name, coding_tool, provider):
    tool = coding_tool(name)
    provider.queue(tool.shell("echo routes=$(grep -vc Iface /proc/net/route)."), "None.")
    assert "routes=0." in json.dumps(tool.ask("Count the routes."))
    assert len(tool.sessions()) == 1
