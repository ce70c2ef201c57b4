"""The items that a context is made of, and the parts that they are counted under."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from compaction.context.json_text import decode
from compaction.context.messages import INJECTED, Message, ToolCall
from compaction.context.sizes import IMAGE_TOKENS, MESSAGE_OVERHEAD, estimate_text
from compaction.context.text import shorten
from compaction.state.actions import PATCHED_FILE, first_text
from compaction.state.tool_names import COMMAND_KEYS, PATH_KEYS, SUBJECT_KEYS, kind_of
from explorer.transcripts.overhead import Part, injected_parts
from explorer.transcripts.transcript import Entry

PartId = Literal[
    "unrecorded", "system", "tools", "instructions", "notices", "summary",
    "prompts", "images", "answers", "reasoning", "arguments", "results",
]  # fmt: skip

LABELS: dict[PartId, str] = {
    "unrecorded": "Not in the transcript",
    "system": "System prompt",
    "tools": "Tool definitions",
    "instructions": "Instruction files and skills",
    "notices": "Reminders and hooks",
    "summary": "Compaction summary",
    "prompts": "Your prompts",
    "images": "Images",
    "answers": "Answers",
    "reasoning": "Reasoning",
    "arguments": "Call arguments",
    "results": "Tool results",
}
"""In the order in which they are stacked: what every request opens with comes first."""

Use = Literal["", "read", "reread", "edit"]
"""A `reread` is a result whose lines were mostly in the context already, from earlier reads."""

BUILT_IN = "Built in"

_NAME_CHARS = 80
_SHELL_READ = re.compile(
    r"(?:cat(?: -n)?|nl -ba|(?:head|tail)(?: -n)? [-+]?\d+|sed -n \S+) ([\w./~][\w./@+-]*)"
    r"(?: \| (?:sed -n \S+|(?:head|tail)[ \w-]*))?"
)
_LINE = re.compile(r"[^\s\d→|:].{7,}")
"""Less its number and indent, which an edit above it changes."""
_CHANGE_OF_FOLDER = re.compile(r"\Acd \S+ *(?:&&|;|\n)\s*")


class Item(NamedTuple):
    part: PartId
    group: str
    """The tool that was called, or the MCP server that defines one."""
    name: str
    """A file, a command, a defined tool, or the first words of a message."""
    tokens: int
    position: int | None = None
    """Of the entry that holds it."""
    use: Use = ""
    """What was done to the file that `name` is the path of."""
    start: int = 0
    end: int = 0
    """It was carried by the steps from `start` up to, but not including, `end`."""

    @property
    def carried(self) -> int:
        """Its size times the calls that carried it."""
        return self.tokens * (self.end - self.start)


class ItemReader:
    """Splits entries into items of estimated size. A result is named after its call."""

    def __init__(self, project: str) -> None:
        self._project = project
        self._calls: dict[str, Item] = {}
        self._first_reads: dict[str, str] = {}
        self._lines_read: dict[str, set[str]] = {}

    def local(self, path: str) -> str:
        return within(self._project, path)

    def of_entry(self, entry: Entry, position: int) -> Iterator[Item]:
        message = entry.message
        if entry.replaces_context:
            self._first_reads, self._lines_read = {}, {}
        if entry.kind == "compaction" and message.text:
            yield Item("summary", "", "", estimate_text(message.text), position)
        elif entry.kind == "injected":
            for part in injected_parts(message.text):
                yield item_of(part, position)
        elif not entry.replaces_context:
            yield from self._of_message(message, position)
        for kept in entry.kept:
            if kept.origin == INJECTED:
                yield from (item_of(part, position) for part in injected_parts(kept.text))
            else:
                yield from self._of_message(kept, position)
        if images := entry.images:
            call = self._calls.get(message.tool_call_id) or Item("images", "", "", 0)
            yield Item("images", "", call.name, images * IMAGE_TOKENS, position, call.use)

    def _of_message(self, message: Message, position: int) -> Iterator[Item]:
        text = message.text
        size = MESSAGE_OVERHEAD + estimate_text(text)
        if message.role == "tool":
            call = self._calls.get(message.tool_call_id)
            _, tool, name, _, _, use, *_ = call or Item("results", message.tool_name, "", 0)
            if use == "read" and self._is_reread(name, text):
                use = "reread"
            yield Item("results", tool or "Unknown tool", name, size, position, use)
        elif message.role == "system":
            yield Item("system", "", "", size, position)
        elif text:
            part: PartId = "prompts" if message.role == "user" else "answers"
            yield Item(part, "", _excerpt(text), size, position)
        for each in message.tool_calls:
            name, use = _subject(each)
            size = MESSAGE_OVERHEAD + estimate_text(each.name) + estimate_text(each.arguments)
            call = Item("arguments", each.name, self.local(name), size, position, use)
            self._calls[each.id] = call
            yield call

    def _is_reread(self, path: str, text: str) -> bool:
        """Whether most of these lines were read before. Paging through a file is no reread."""
        # A first read is kept whole: most files are read once, and need no splitting into lines.
        if path not in self._first_reads:
            self._first_reads[path] = text
            return False
        if path not in self._lines_read:
            self._lines_read[path] = set(_LINE.findall(self._first_reads[path]))
        lines, seen = set(_LINE.findall(text)), self._lines_read[path]
        repeated = len(lines & seen)
        seen |= lines
        return 2 * repeated > len(lines)


def item_of(part: Part, position: int | None = None) -> Item:
    """The Item for something that the tool sent beside the conversation."""
    match part.kind:
        case "system":
            return Item("system", "", "", part.tokens, position)
        case "tool":
            return Item("tools", part.server or BUILT_IN, part.name, part.tokens, position)
        case "instructions":
            return Item("instructions", "", part.name, part.tokens, position)
        case "skills":
            return Item("instructions", "Skills", part.name, part.tokens, position)
        case "reminder":
            return Item("notices", "", part.name, part.tokens, position)


def within(project: str, path: str) -> str:
    """A path as seen from the project's folder, if it lies in that."""
    root = project.rstrip("/\\")
    is_inside = root and path.startswith((f"{root}/", f"{root}\\"))
    return path[len(root) + 1 :] if is_inside else path.removeprefix("./")


def path_end(name: str, length: int) -> str:
    """A long path loses its first folders, since its end tells more. Other text stays whole."""
    if len(name) <= length or " " in name or "/" not in name:
        return name
    _, slash, rest = name[1 - length :].partition("/")
    return f"…/{rest if slash else name.rpartition('/')[2]}"


def _subject(call: ToolCall) -> tuple[str, Use]:
    """What a call was about, and its use of that if it is a file."""
    try:
        given = decode(call.arguments)
    except ValueError:
        given = call.arguments
    values, kind = given if isinstance(given, dict) else {"input": given}, kind_of(call.name)
    if (kind == "read" or kind == "edit") and (path := first_text(values, PATH_KEYS)):
        return path, kind
    if kind == "edit" and (patched := PATCHED_FILE.search("\n".join(map(str, values.values())))):
        return patched[2].strip(), "edit"
    if kind == "run":
        command = next((values[key] for key in COMMAND_KEYS if key in values), "")
        if isinstance(command, list):
            command = " ".join(map(str, command[2:] if command[1:2] == ["-lc"] else command))
        command = _CHANGE_OF_FOLDER.sub("", str(command)[:400].strip())
        read = _SHELL_READ.fullmatch(command)
        return (read[1], "read") if read else (_excerpt(command), "")
    return _excerpt(first_text(values, ("pattern", *SUBJECT_KEYS))), ""


def _excerpt(text: str) -> str:
    return shorten(" ".join(text[: 4 * _NAME_CHARS].split()), _NAME_CHARS)
