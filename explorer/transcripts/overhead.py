"""What a tool sends beside the conversation. Only its sizes are kept, and they are estimates."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from compaction.context.sizes import estimate_text

PartKind = Literal["system", "tool", "instructions", "skills", "reminder"]
"""
- `system`: the system prompt.
- `tool`: one tool's definition, or what an MCP server says of its tools.
- `instructions`: a file such as CLAUDE.md or AGENTS.md.
- `skills`: the list of skills, or the text of one.
- `reminder`: whatever else the tool tells the model, such as the date or a hook's output.
"""

_OPENINGS: dict[PartKind, str] = {
    "instructions": r"# AGENTS\.md|<user_instructions>|<project_context>",
    "skills": r"<skills_instructions>|<skills?[ >]|Base directory for this skill:",
    "reminder": r"<(?:environment_context|permissions instructions|collaboration_mode"
    r"|(?:apps|plugins)_instructions)>",
}
_OPENING = re.compile("|".join(f"^(?P<{k}>{v})" for k, v in _OPENINGS.items()), re.MULTILINE)
_SKILL_NAME = re.compile(r'<skill name="([^"]*)|<skill>\s*<name>([^<]*)|Base dir.*[/\\](.+)')


class Part(NamedTuple):
    kind: PartKind
    name: str
    tokens: int
    server: str = ""
    """A tool's MCP server. Empty for one that is built in."""


@dataclass(frozen=True, slots=True)
class Preamble:
    """What opens a request, as far as the tool recorded it. A mark changes when the text does."""

    parts: tuple[Part, ...]
    system_mark: int | None
    tools_mark: int | None
    """A mark is `None` where the exact text is not recorded: that is no sign of a change."""

    @classmethod
    def of(cls, texts: Iterable[tuple[PartKind, str, str]]) -> Self:
        """From each part's kind, name and text."""
        parts = []
        marks: dict[bool, int] = {}
        for kind, name, text in texts:
            if text:
                is_tool = kind == "tool"
                parts.append(Part(kind, name, estimate_text(text), server_of(name) * is_tool))
                marks[is_tool] = zlib.crc32(text.encode(), marks.get(is_tool, 0))
        return cls(tuple(parts), marks.get(False), marks.get(True))


class Attachment(NamedTuple):
    """Text that the tool added between the entries, and that none of them holds.

    Every call from `position` on carries it, until an entry replaces the context.
    """

    position: int
    """How many entries came before it."""
    part: Part


def server_of(tool_name: str) -> str:
    """The MCP server in a name such as `mcp__github__create_issue`, or else nothing."""
    return tool_name.split("__")[1] if tool_name.startswith("mcp__") else ""


def injected_parts(text: str) -> list[Part]:
    """What an injected message is made of. Tools join instruction files, skills and notices."""
    found = list(_OPENING.finditer(text))
    starts = [match.start() for match in found]
    parts = [Part("reminder", "", estimate_text(text[: starts[0]] if starts else text))]
    for match, end in zip(found, [*starts[1:], len(text)], strict=False):
        kind = next(kind for kind in _OPENINGS if match[kind])
        piece = text[match.start() : end]
        parts.append(Part(kind, _name_of(kind, piece), estimate_text(piece)))
    return [part for part in parts if part.tokens]


def _name_of(kind: PartKind, text: str) -> str:
    if kind == "instructions":
        return "AGENTS.md"
    if kind == "skills":
        named = _SKILL_NAME.match(text)
        return "".join(named.groups("")) if named else ""
    return text[1 : text.index(">")].replace("_", " ")
