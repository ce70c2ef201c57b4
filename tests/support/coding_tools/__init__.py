"""The real Claude Code, Codex and pi, talking to the scripted server and to nothing else.

    claude = ClaudeCode(home, project, provider)
    provider.queue(claude.shell("ls"), "There are two files.")
    claude.ask("What is here?")
    claude.ask("And now?", resume=native_id)

The `coding_tool` fixture makes one by name, in the test's scratch HOME.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from tests.support.coding_tools.install import command_folder, node_folder
from tests.support.fake_provider import Answer

_KEY = "made-up-key"


class CodingTool:
    name = program = shell_tool = shell_argument = ""

    def __init__(self, home, project, provider):
        from tests.support.coding_tools.namespace import PORT  # It loads only on Linux.

        self.home, self.project, self.provider = home, project, provider
        self.origin = f"http://127.0.0.1:{PORT}"
        self.command = command_folder(self.name) / self.program
        # No inherited variable: one could hold a real key, or name a real store.
        self.env = {"HOME": str(home), "PATH": f"{node_folder()}:{os.defpath}", "LANG": "C.UTF-8"}
        project.mkdir(parents=True, exist_ok=True)
        self.set_up()

    def shell(self, command, text=""):
        """A scripted answer that has the tool run a command."""
        return Answer(text, tool_calls=[(self.shell_tool, {self.shell_argument: command})])

    def ask(self, prompt, *, resume=None, options=()):
        """Send one prompt, and return the last request that the tool made."""
        self.run(*self.arguments(prompt, resume, options))
        return self.provider.requests[-1]

    def run(self, *arguments, timeout=120):
        with self.started(*arguments, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT) as child:
            output, _ = child.communicate(timeout=timeout)
        assert child.returncode == 0, output
        return output

    @contextmanager
    def started(self, *arguments, **options):
        from tests.support.coding_tools.namespace import cut_off

        options = {"stdout": subprocess.PIPE, "encoding": "utf-8", **options}
        command = [self.command, *arguments]
        serve = self.provider._server.process_request
        with cut_off(command, serve, env=self.env, cwd=self.project, **options) as child:
            yield child

    @contextmanager
    def _lines(self, *arguments):
        """Yield `exchange(request, done)`, which speaks JSON Lines until `done(reply)`."""
        with self.started(*arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            watchdog = threading.Timer(120, child.kill)

            def exchange(request, done):
                print(json.dumps(request), file=child.stdin, flush=True)
                return next(filter(done, map(json.loads, child.stdout)))

            watchdog.start()
            try:
                yield exchange
                child.stdin.close()
                child.wait()
            finally:
                watchdog.cancel()

    def _write_once(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_text(text)


class ClaudeCode(CodingTool):
    name, program, shell_tool, shell_argument = "claude-code", "claude", "Bash", "command"

    def set_up(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.origin,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def arguments(self, prompt, resume, options):
        session = ["--resume", resume] if resume else []
        allowed = ["--allowedTools", "Bash"]
        return ["--model", "claude-sonnet-5", *allowed, *session, *options, "-p", prompt]

    def compact(self, session):
        self.ask("/compact", resume=session)

    def sessions(self):
        return sorted(self.home.glob(".claude/projects/*/*.jsonl"), key=os.path.getmtime)


class Codex(CodingTool):
    name, program, shell_tool, shell_argument = "codex", "codex", "exec_command", "cmd"

    def set_up(self):
        self.env["SCRIPTED_KEY"] = _KEY
        # Its own sandbox needs namespaces that a container may not give. The commands are ours.
        self._write_once(
            ".codex/config.toml",
            'model = "scripted"\nmodel_provider = "scripted"\n'
            'sandbox_mode = "danger-full-access"\n\n'
            "[features]\nplugins = false\n\n[analytics]\nenabled = false\n\n"
            '[model_providers.scripted]\nname = "scripted"\nwire_api = "responses"\n'
            f'base_url = "{self.origin}/v1"\nenv_key = "SCRIPTED_KEY"\n',
        )

    def arguments(self, prompt, resume, options):
        session = ["resume", resume] if resume else []
        return ["exec", "--skip-git-repo-check", *options, *session, prompt]

    @contextmanager
    def app_server(self):
        """Yield `call(method, params)`: the interface that Codex's own screens use."""
        with self._lines("app-server") as exchange:

            def call(method, params, until=None):
                def done(reply):
                    assert "error" not in reply, reply
                    return reply.get("method") == until if until else reply.get("id") == method

                return exchange({"id": method, "method": method, "params": params}, done).get(
                    "result"
                )

            call("initialize", {"clientInfo": {"name": "tests", "version": "1"}})
            yield call

    def compact(self, session):
        with self.app_server() as call:
            call("thread/resume", {"threadId": session})
            call("thread/compact/start", {"threadId": session}, until="turn/completed")

    def approve_hooks(self):
        """As its user does in /hooks."""
        with self.app_server() as call:
            hooks = call("hooks/list", {})["data"][0]["hooks"]
            trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            call(
                "config/value/write",
                {"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"},
            )

    def sessions(self):
        return sorted(self.home.glob(".codex/sessions/**/*.jsonl"), key=os.path.getmtime)


class Pi(CodingTool):
    name, program, shell_tool, shell_argument = "pi", "pi", "bash", "command"

    def set_up(self):
        self.env |= {"ANTHROPIC_API_KEY": _KEY, "PI_OFFLINE": "1"}
        models = {"providers": {"anthropic": {"baseUrl": self.origin}}}
        self._write_once(".pi/agent/models.json", json.dumps(models))
        # So that a short session has something to compact.
        self._write_once(".pi/agent/settings.json", '{"compaction": {"keepRecentTokens": 10}}')

    def arguments(self, prompt, resume, options):
        session = ["--session", resume] if resume else []
        model = ["--provider", "anthropic", "--model", "claude-sonnet-5"]
        return [*model, *session, *options, "-p", prompt]

    def compact(self, session):
        with self._lines(*self.arguments("", session, ["--mode", "rpc"])[:-2]) as exchange:
            reply = exchange({"type": "compact"}, lambda reply: reply.get("command") == "compact")
        assert reply["success"], reply

    def sessions(self):
        return sorted(self.home.glob(".pi/agent/sessions/*/*.jsonl"), key=os.path.getmtime)


TOOLS = {tool.name: tool for tool in (ClaudeCode, Codex, Pi)}


def obstacle():
    """Why the tools cannot be cut off from the network here; empty if they can."""
    if sys.platform != "linux":
        return "only Linux has network namespaces"
    from tests.support.coding_tools import namespace

    return namespace.obstacle()


@pytest.fixture(scope="session")
def _can_run_coding_tools():
    if reason := obstacle():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"The coding tools cannot be cut off from the network: {reason}.")


@pytest.fixture
def coding_tool(_can_run_coding_tools, scratch_home, provider):
    return lambda name: TOOLS[name](scratch_home, scratch_home / "shop", provider)
