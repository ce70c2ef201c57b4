"""Codex: a call's usage, from events that repeat themselves and sums that may start again."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from compaction.context.json_values import Json
from compaction.formats.fields import as_text, count, dig, mapping, mappings, string
from explorer.transcripts.calls import Call
from explorer.transcripts.overhead import PartKind, Preamble


class Counts(NamedTuple):
    """As Codex names them. Input takes in the cache's share, and output the reasoning."""

    input_tokens: int | None
    cached_input_tokens: int | None
    cache_write_input_tokens: int | None
    output_tokens: int | None
    reasoning_output_tokens: int | None


class Tally:
    """Follows a rollout's records, and tells which of them stand for a new call."""

    def __init__(self) -> None:
        self.provider = ""
        self.turn = ""
        self.window: int | None = None
        self.preamble: Preamble | None = None
        self._sum: Counts | None = None
        self._recorded: Counts | None = None

    def begin(self, meta: Json) -> None:
        self.provider = string(meta.get("model_provider")) or "openai"
        self.turn = string(meta.get("id"))
        system = string(dig(meta, "base_instructions", "text"))
        texts: list[tuple[PartKind, str, str]] = [("system", "", system)]
        preamble = Preamble.of([*texts, *_tools(meta.get("dynamic_tools"))])
        self.preamble = preamble if preamble.parts else None

    def of_record(self, record: Json) -> Counts | None:
        """A `token_usage_record`, which the next `token_count` repeats."""
        self._recorded = _counts(record.get("usage"))
        return self._recorded

    def of_event(self, info: Json) -> Counts | None:
        self.window = count(info.get("model_context_window")) or self.window
        last, now = _counts(info.get("last_token_usage")), _counts(info.get("total_token_usage"))
        before, self._sum = self._sum, now or last or self._sum
        if self._sum == before:
            return None
        used = last if last and any(last) else now and _increase(before, now)
        recorded, self._recorded = self._recorded, None
        return None if used == recorded else used

    def call(self, used: Counts, at: datetime | None, model: str) -> Call:
        prompt, read, written, output, reasoning = used
        return Call(
            # A fork that replays a turn keeps its id and its figures.
            id=self.turn and f"{self.turn} {prompt} {read} {output}",
            at=at,
            model=model,
            provider=self.provider,
            fresh_input=prompt and max(prompt - (read or 0) - (written or 0), 0),
            cache_read=read,
            cache_write_5m=written,
            output=output,
            reasoning=reasoning,
            window=self.window,
            preamble=self.preamble,
        )


def _counts(usage: object) -> Counts | None:
    fields = mapping(usage)
    return Counts(*(count(fields.get(name)) for name in Counts._fields)) if fields else None


def _increase(before: Counts | None, now: Counts) -> Counts:
    pairs = [(new, old or 0) for new, old in zip(now, before or [0] * len(now), strict=True)]
    if any((new or 0) < old for new, old in pairs):
        return now  # The sum has started again.
    return Counts(*(new and new - old for new, old in pairs))


def _tools(listed: object, prefix: str = "") -> Iterator[tuple[PartKind, str, str]]:
    """Those that an app added. Codex does not record its own."""
    for tool in mappings(listed):
        name = string(tool.get("name"))
        if "tools" in tool:
            yield from _tools(tool["tools"], f"{name}__" if name.startswith("mcp__") else "")
        elif not tool.get("deferLoading"):
            yield "tool", prefix + name, as_text(tool)
