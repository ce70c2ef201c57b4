"""Claude Code: what its requests held beside the conversation."""

from collections.abc import Iterator

from compaction.context.json_values import Json
from compaction.context.sizes import estimate_text
from compaction.formats.fields import as_text, content_text, dig, mapping, mappings, string
from explorer.transcripts.overhead import Part, PartKind, Preamble

_KINDS: dict[str, PartKind] = {
    "skill_listing": "skills",
    "invoked_skills": "skills",
    "deferred_tools_delta": "tool",
}
_SENT_FIELDS = {
    "skill_listing": "content",
    "deferred_tools_delta": "addedLines",
    "hook_additional_context": "content",
    "edited_text_file": "snippet",
    "invoked_skills": "skills",
    "file": "content",
}
"""Where an attachment has the text that was sent, in versions that record no `rendered`."""


class Requests:
    """The system prompt and the tools of each request in one file."""

    def __init__(self) -> None:
        self._by_shape: dict[str, Preamble] = {}
        self._by_request: dict[str, Preamble] = {}
        self._snapshot: Json = {}
        self._of_snapshot: Preamble | None = None

    def add(self, line: Json) -> None:
        shape = string(line.get("shapeHash"))
        match line.get("type"):
            case "api-request-shape" if shape not in self._by_shape:
                sent = mapping(line.get("shape"))
                self._by_shape[shape] = _preamble(sent.get("system"), mappings(sent.get("tools")))
            case "api-request" if shape in self._by_shape:
                self._by_request[string(line.get("id"))] = self._by_shape[shape]
            case "attachment" if dig(line, "attachment", "type") == "prompt_snapshot":
                self._snapshot |= line["attachment"]
                self._of_snapshot = None

    def preamble_of(self, reply_line: Json) -> Preamble | None:
        """As it was sent. A fork copies only the snapshots, which are close to that."""
        if exact := self._by_request.get(string(reply_line.get("requestRef"))):
            return exact
        if self._snapshot and not self._of_snapshot:
            tools = [mapping(t.get("schema")) or t for t in mappings(self._snapshot.get("tools"))]
            parts = _preamble(self._snapshot.get("systemPrompt"), tools).parts
            # Marks of its own would differ from the request's, and show a change that never was.
            self._of_snapshot = Preamble(parts, None, None)
        return self._of_snapshot


def attached_parts(line: Json) -> Iterator[Part]:
    """What an attachment added to the context."""
    attachment = mapping(line.get("attachment"))
    kind = string(attachment.get("type"))
    if kind in ("instructions", "nested_memory"):
        for file in mappings(attachment.get("files")) or [mapping(attachment.get("content"))]:
            size = estimate_text(string(file.get("content")))
            yield Part("instructions", string(file.get("path")), size)
    elif kind == "mcp_instructions_delta" and isinstance(attachment.get("addedNames"), list):
        blocks = attachment.get("addedBlocks")
        pairs = zip(
            attachment["addedNames"], blocks if isinstance(blocks, list) else [], strict=False
        )
        for server, text in pairs:
            yield Part("tool", "server instructions", estimate_text(string(text)), string(server))
    else:
        text = content_text([each.get("content") for each in mappings(line.get("rendered"))])
        if not text and kind in _SENT_FIELDS:
            sent = attachment.get(_SENT_FIELDS[kind])
            text = content_text(sent) or as_text(sent)
        name = string(attachment.get("filename")) or kind.removesuffix("_delta").replace("_", " ")
        yield Part(_KINDS.get(kind, "reminder"), name, estimate_text(text))


def _preamble(system: object, tools: list[Json]) -> Preamble:
    # A deferred tool stays out of the prompt until the model searches for it.
    offered = [tool for tool in tools if not tool.get("defer_loading")]
    texts: list[tuple[PartKind, str, str]] = [("system", "", content_text(system))]
    return Preamble.of(texts + [("tool", string(t.get("name")), as_text(t)) for t in offered])
