"""What `connect` puts in each coding tool's settings, and whether it is there."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from compaction.context.json_values import Json, known
from explorer.common.errors import Refusal
from explorer.common.shell import command_line, own_command
from explorer.handover.settings import Hook, Keyed, Setting, TomlKeyed
from explorer.transcripts.stores import get_store

NEXT_STEPS = {
    "claude-code": "It takes effect in the next session that you start.",
    "codex": "Codex runs a new hook only once you trust it: start Codex and approve it in /hooks.",
    "pi": "It takes effect when pi next starts, or after /reload.",
}

_SERVER = "context-explorer"
_HOOK_SECONDS = 20
_STORE_VARIABLES = [
    "CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR",
]  # fmt: skip


def settings_of(tool: str) -> list[Setting]:
    home, hook, mcp = get_store(tool).home(), [*own_command("hook"), tool], own_command("mcp")
    if tool == "pi":
        source = Path(__file__).with_name("pi_extension.js").read_text(encoding="utf-8")
        extension = source.replace("COMMANDS", json.dumps({"hook": hook, "mcp": mcp}))
        return [Setting(home / "extensions" / f"{_SERVER}.js", "the extension", extension)]
    # The tool must not complain even if we have been uninstalled.
    handler = {"type": "command", "command": f"{command_line(hook)} || exit 0"}
    group = {"matcher": "compact", "hooks": [handler | {"timeout": _HOOK_SECONDS}]}
    server: Json = {"command": mcp[0], "args": mcp[1:]}
    if tool == "codex":
        server["env_vars"] = _STORE_VARIABLES  # Codex passes on only those that are named.
        return [
            # It runs the hook with the next prompt, which may come only after a restart.
            Hook(home / "hooks.json", "hooks.SessionStart", group | {"matcher": "compact|resume"}),
            TomlKeyed(home / "config.toml", f"mcp_servers.{_SERVER}", server),
        ]
    folder = home if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    return [
        Hook(home / "settings.json", "hooks.SessionStart", group),
        Keyed(folder / ".claude.json", f"mcpServers.{_SERVER}", {"type": "stdio", **server}),
    ]


@dataclass(frozen=True, slots=True)
class Change:
    setting: Setting
    before: Any
    after: Any

    def to_json(self) -> Json:
        place = {"path": str(self.setting.path), "setting": self.setting.name}
        return known(**place, before=self.before, after=self.after)


def changes_for(tool: str, *, remove: bool = False) -> list[Change]:
    """Empty if the tool's settings are already so."""
    planned = [Change(s, s.current(), None if remove else s.wanted) for s in settings_of(tool)]
    return [change for change in planned if change.before != change.after]


def apply(changes: Sequence[Change]) -> None:
    """Make every change. If one fails, the earlier ones are undone."""
    for done, change in enumerate(changes):
        try:
            change.setting.set(change.after)
        except Refusal:
            for earlier in changes[:done]:
                earlier.setting.set(earlier.before)
            raise


@dataclass(frozen=True, slots=True)
class Connection:
    tool: str
    state: Literal["connected", "not-connected", "outdated", "unreadable"]
    remedy: str = ""

    @property
    def outcomes(self) -> Json:
        from explorer.handover.hook import last_outcomes

        return last_outcomes(self.tool)

    def to_json(self) -> Json:
        return known(
            id=self.tool,
            state=self.state,
            remedy=self.remedy or None,
            lastSuccess=self.outcomes.get("success"),
            lastFailure=self.outcomes.get("failure"),
        )


def connection(tool: str) -> Connection:
    command = f"`context-explorer connect {tool}`"
    try:
        if not changes_for(tool, remove=True):
            return Connection(tool, "not-connected", f"Run {command}.")
        if changes_for(tool):
            return Connection(tool, "outdated", f"Part is missing or has moved. Run {command}.")
    except Refusal as error:
        return Connection(tool, "unreadable", str(error))
    return Connection(tool, "connected")
