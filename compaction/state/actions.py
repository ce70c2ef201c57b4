"""Actions: a tool call with its result, read the same way whichever coding tool recorded it."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from compaction.context.messages import Message, ToolCall
from compaction.context.text import shorten
from compaction.context.validity import REPAIR
from compaction.formats.plain_text import full_text
from compaction.state.tool_names import COMMAND_KEYS, PATH_KEYS, PROCESS_KEYS, Kind, kind_of
from compaction.state.values import Ending

if TYPE_CHECKING:
    from compaction.state.shell import Script

PATCHED_FILE = re.compile(
    r"^\*\*\* (Add File|Update File|Delete File|Move to): (.{1,1000})", re.MULTILINE
)
REMOVED = "[Removed: "
"""How the placeholder of a masked result begins."""

_CODEX_HEADER = re.compile(
    r"\A(?:Command: .*?\n)??(?:Chunk ID|Exit code|Wall time): .{0,400}?^Output:$\n?", re.S | re.M
)
_EXIT_CODE = re.compile(
    r"(?:^Exit [Cc]ode:?|^(?:Process|Command) exited with code) (-?\d{1,4})", re.M
)
_WRAPPED_EXIT_CODE = re.compile(r'(?:"exit_code": ?|^\[Removed: .*; exit )(-?\d{1,4})\b')
_MASKED_ENDING = re.compile(
    r"\[Removed: .{0,300} characters?(?:; (failed|declined|unknown))?; [er].{0,60}\]\Z"
)
_RUNNING = re.compile(r"(?:running with session ID|running in background with ID:) (\w+)")
_DECLINED = re.compile(
    r"The user doesn't want to|Permission (?:to use|for this) |.{0,60}(?:rejected|aborted) by user"
)
_FAILED_EDIT = re.compile(r"apply_patch verification failed|<tool_use_error>|Failed to |[Ee]rror")
_TROUBLE = re.compile(
    r"^[ \t]*+(?:(?:error|fatal|panic|ERROR|Error)(?:\[\w+\])?:|npm (?:ERR!|error)|(?:--- )?FAIL"
    r"|\(fail\)|! \[(?:remote )?rejected|CONFLICT |Traceback |X \S|[=\d, a-z]{0,80}?\b[1-9]\d* fail"
    r"|Found [1-9]\d* error|\S+[:(]\d+[:,]\d+\)?: (?!warning)|\[\S+\] ERROR|\S+\tfail\t).*",
    re.MULTILINE,
)
_ACHIEVED = re.compile(
    r"^\[\S+ (?:\(root-commit\) )?[0-9a-f]{7,}\]|^.{0,80}\S -> \S+|^https://\S+$"
    r"|^[= ]*(?:Tests: +)?\d+ pass.*",
    re.MULTILINE,
)
_PASSED = re.compile(r"\d pass")
_LOGGED_ERROR = re.compile(r"(?i)\s*error: (?!script|failed to push)")
"""Tests that pass print such lines too, when they try out an error path."""
_ADVICE = re.compile(r"^hint: .*\n?", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_LINE_CHARS, _PATH_CHARS = 160, 1000


@dataclass
class Action:
    index: int
    """Of the message that holds the call."""
    call: ToolCall
    result: Message | None = None
    result_index: int | None = None
    last_poll: "Action | None" = None
    """Of a command that was left running: the latest call that fetched its output."""

    @cached_property
    def kind(self) -> Kind | None:
        return kind_of(self.call.name)

    @cached_property
    def input(self) -> dict[str, Any]:
        return self.call.input

    @cached_property
    def script(self) -> "Script | None":
        if self.kind != "run":
            return None
        from compaction.state.shell import read_script

        command = next((self.input[key] for key in COMMAND_KEYS if key in self.input), "")
        if isinstance(command, list):
            words = list(map(str, command))
            command = words[2] if words[1:-1] in (["-c"], ["-lc"]) else shlex.join(words)
        return read_script(str(command).strip())

    @cached_property
    def changes(self) -> dict[str, bool]:
        """Each file that it edits, and whether it deletes that file."""
        if (
            self.kind == "edit"
            and 0 < len(path := first_text(self.input, PATH_KEYS)) <= _PATH_CHARS
        ):
            return {path: self.call.name.lower().startswith("delete")}
        if self.script and "*** Begin Patch" not in self.script.text:
            return dict.fromkeys(self.script.written, False)
        if self.script or self.kind == "edit":
            patch = self.script.text if self.script else "\n".join(map(str, self.input.values()))
            return {path.strip(): how == "Delete File" for how, path in PATCHED_FILE.findall(patch)}
        return {}

    @property
    def text(self) -> str:
        return self.result.text if self.result else ""

    @cached_property
    def exit_code(self) -> int | None:
        if self.last_poll:
            return self.last_poll.exit_code
        if self.kind not in ("run", "poll", "edit"):
            return None
        # Only where the tool itself puts it: a command's output may quote any status.
        if header := _CODEX_HEADER.match(self.text):
            found = _EXIT_CODE.search(header[0])
        elif self.text.startswith(('{"output"', REMOVED)):
            found = _WRAPPED_EXIT_CODE.search(self.text[-400:])
        elif self.result and self.result.is_error:
            found = _EXIT_CODE.match(self.text) or _EXIT_CODE.match(self.text.rpartition("\n")[2])
        else:
            found = None
        return int(found[1]) if found else None

    @cached_property
    def process(self) -> str:
        """The id of the process that it left running, if it did."""
        header = _CODEX_HEADER.match(self.text)
        found = _RUNNING.search(header[0] if header else self.text[:80])
        return found[1] if found else ""

    @cached_property
    def ending(self) -> Ending:
        if self.result is None or self.result.origin == REPAIR:
            return "unknown"
        if masked := _MASKED_ENDING.match(self.text):
            return cast(Ending, masked[1] or "ok")
        latest = self.last_poll or self
        if not self.exit_code and (latest.process or latest.result is None):
            return "unknown"
        if (self.result.is_error or len(self.text) < 120) and _DECLINED.match(self.text):
            return "declined"
        if self.kind == "run" and self.text.startswith("<tool_use_error>"):
            return "unknown"  # The coding tool never started it.
        if self.result.is_error and self.text.endswith("Command aborted"):
            return "unknown"
        if self.exit_code or self.result.is_error:
            return "failed"
        if self.kind == "edit":
            return "failed" if _FAILED_EDIT.match(self.text) else "ok"
        script = self.script
        in_doubt = script and script.hides_status and (script.effects or script.checks)
        return "failed" if in_doubt and self._troubles else "ok"

    @property
    def telling_lines(self) -> str:
        """What it achieved and, if it failed, why."""
        lines = _ACHIEVED.findall(self._output)[-2:]
        if self.ending == "failed":
            lines += self._troubles[:3] or _ADVICE.sub("", self._output).strip().split("\n")[-2:]
        lines = [shorten(" ".join(line.split()), _LINE_CHARS) for line in lines]
        return " | ".join(filter(None, dict.fromkeys(lines)))

    @cached_property
    def _troubles(self) -> list[str]:
        lines: list[str] = _TROUBLE.findall(self._output)
        if lines and _PASSED.search(self._output):
            return [line for line in lines if not _LOGGED_ERROR.match(line)]
        return lines

    @cached_property
    def _output(self) -> str:
        text = _CODEX_HEADER.sub("", full_text(self.result)) if self.result else ""
        return _COLOUR.sub("", text) + (f"\n{self.last_poll._output}" if self.last_poll else "")


def actions_in(messages: Sequence[Message], among: Iterable[int]) -> list[Action]:
    actions: list[Action] = []
    waiting: dict[str, Action] = {}
    running: dict[str, Action] = {}
    for index in among:
        message = messages[index]
        for call in message.tool_calls:
            actions.append(Action(index, call))
            waiting[call.id] = actions[-1]
        if message.role == "tool" and (action := waiting.pop(message.tool_call_id, None)):
            action.result, action.result_index = message, index
            if action.kind == "run" and action.process:
                running[action.process] = action
            elif (
                action.kind == "poll" and (key := first_text(action.input, PROCESS_KEYS)) in running
            ):
                running[key].last_poll = action
    return actions


def first_text(values: Mapping[str, Any], keys: Iterable[str]) -> str:
    """The value of the first of these keys that holds text or a number."""
    found = (values.get(key) for key in keys)
    return next((str(value).strip() for value in found if isinstance(value, str | int)), "")
