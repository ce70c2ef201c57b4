"""pi: the usage on its entries, and the system prompt and tools that version 1.0 on records."""

from datetime import datetime

from compaction.context.json_values import Json
from compaction.formats.fields import as_text, content_text, count, dig, mapping, mappings, string
from explorer.transcripts.calls import Call, Purpose, recorded_cost
from explorer.transcripts.overhead import PartKind, Preamble

_SECTIONS: dict[str, tuple[PartKind, str]] = {
    "project_context": ("instructions", "AGENTS.md"),
    "skills": ("skills", ""),
}


class Setup:
    """The model, the system prompt and the tools, as the entries so far have left them."""

    def __init__(self) -> None:
        self._provider = self._model = self._text = ""
        self._sections: Json = {}
        self._tools: dict[str, str] = {}
        self._preamble: Preamble | None = None

    def note(self, line: Json) -> None:
        message = mapping(line.get("message"))
        if message.get("role") == "system":
            self._amend(message)
        elif message.get("role") == "assistant" or line.get("type") == "model_change":
            self._provider = string((message or line).get("provider"))
            self._model = string(message.get("model") or line.get("modelId"))

    def call_of(self, line: Json, at: datetime | None, *, is_live: bool) -> Call | None:
        """Replies have a usage, and so may compactions, branch summaries and tool results."""
        record = mapping(line.get("message")) or line
        if not (usage := mapping(record.get("usage"))):
            return None
        purpose: Purpose = "compaction" if line.get("type") == "compaction" else "side"
        if is_reply := record.get("role") == "assistant":
            purpose = "reply" if is_live else "abandoned"
        written, for_an_hour = count(usage.get("cacheWrite")), count(usage.get("cacheWrite1h"))
        # A fork copies entries whole, but the oldest have no id.
        stamp = record.get("timestamp") or line.get("timestamp")
        return Call(
            id=f"{stamp} {usage.get('input')} {usage.get('output')}" if stamp else "",
            at=at,
            model=string(record.get("model")) or self._model,
            provider=string(record.get("provider")) or self._provider,
            purpose=purpose,
            fresh_input=count(usage.get("input")),
            cache_read=count(usage.get("cacheRead")),
            cache_write_5m=written and max(written - (for_an_hour or 0), 0),
            cache_write_1h=for_an_hour,
            output=count(usage.get("output")),
            reasoning=count(usage.get("reasoning")),
            recorded_cost=recorded_cost(dig(usage, "cost", "total")),
            preamble=self._preamble if is_reply else None,
        )

    def _amend(self, message: Json) -> None:
        self._text += content_text(message.get("content"))
        self._sections |= mapping(message.get("sections"))
        for tool in mappings(message.get("toolsRemoved")):
            self._tools.pop(string(tool.get("name")), None)
        for tool in mappings(message.get("toolsAdded")):
            self._tools[string(tool.get("name"))] = as_text(tool)
        sections = {name: string(text) for name, text in self._sections.items()}
        apart = [(*part, sections.pop(name, "")) for name, part in _SECTIONS.items()]
        texts: list[tuple[PartKind, str, str]] = [
            ("system", "", self._text + "".join(sections.values())),
            *apart,
        ]
        texts += [("tool", name, text) for name, text in self._tools.items()]
        self._preamble = Preamble.of(texts)
