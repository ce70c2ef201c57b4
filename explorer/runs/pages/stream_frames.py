"""An answer's events as HTML that htmx swaps into place."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from django.template.loader import render_to_string
from django.utils.html import escape, format_html

from compaction.context.json_values import Json
from compaction.context.messages import ToolCall
from explorer.common.events import RunEvent
from explorer.runs.pages.presenters import Step
from explorer.web.markdown.stream import MarkdownStream

STREAM_EVENTS = {"delta", "reasoning", "tool-call", "tool-result", "notice", "waiting"}


def swap(how: str, target: str, html: str) -> str:
    return f'<div hx-swap-oob="{how}:#{target}">{html}</div>'


class StreamFrames:
    """One page's view of one answer. Text is sent once; only a short tail is ever sent again."""

    def __init__(self, index: int) -> None:
        self.index = index
        self._markdown = MarkdownStream()
        self._step = Step()
        self._steps = 0

    def render(self, events: Sequence[RunEvent]) -> str:
        parts: list[str] = []
        for kind, group in groupby(events, lambda event: event.type):
            data = [event.data for event in group]
            if kind == "delta":
                parts += self._text("".join(item["delta"] for item in data))
            elif kind == "reasoning":
                parts += self._reasoning("".join(item["delta"] for item in data))
            elif kind != "waiting":
                parts += (part for item in data for part in self._other(kind, item))
        parts.append(swap("innerHTML", f"waiting-{self.index}", _waiting(events[-1])))
        return "".join(parts)

    def _text(self, text: str) -> Iterator[str]:
        self._step = Step()
        settled, tail = self._markdown.feed(text)
        if settled:
            yield swap("beforeend", f"stream-{self.index}", settled)
        yield swap("innerHTML", f"tail-{self.index}", tail)

    def _reasoning(self, text: str) -> Iterator[str]:
        if self._step.reasoning:
            yield swap("beforeend", self._step_id, escape(text))
        else:
            yield from self._begin(Step(reasoning=text))

    def _other(self, kind: str, data: Json) -> Iterator[str]:
        if kind == "tool-call":
            arguments = json.dumps(data["input"], ensure_ascii=False)
            yield from self._begin(Step(call=ToolCall(data["id"], data["name"], arguments)))
        elif kind == "tool-result":
            self._step = replace(self._step, output=data["output"], failed=data["isError"])
            yield self._step_html(replaces=True)
        else:
            note = format_html('<p class="note warn">{}</p>', data["message"])
            yield swap("beforeend", f"stream-{self.index}", note)

    def _begin(self, step: Step) -> Iterator[str]:
        self._step, self._steps = step, self._steps + 1
        yield swap("beforeend", f"stream-{self.index}", self._markdown.flush() + self._step_html())
        yield swap("innerHTML", f"tail-{self.index}", "")

    @property
    def _step_id(self) -> str:
        return f"step-{self.index}-{self._steps}"

    def _step_html(self, *, replaces: bool = False) -> str:
        shown = {"step": self._step, "step_id": self._step_id, "replaces": replaces}
        return render_to_string("runs/step.html", shown)


def _waiting(latest: RunEvent) -> str:
    """The line that says what the turn is waiting for. It is empty while text arrives."""
    data = latest.data
    if latest.type == "delta":
        return ""
    doing = {"waiting": data.get("message"), "reasoning": "Thinking…", "tool-call": "Using a tool…"}
    html = format_html(
        '<span class="spinner"></span>{}', doing.get(latest.type, "Waiting for the model…")
    )
    if "total" in data:
        html += format_html(
            '<progress aria-label="Progress" value="{done}" max="{total}"></progress>', **data
        )
    return html
