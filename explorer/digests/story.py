"""A session as masked text, Beat by Beat: all that a model is ever shown of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from compaction import Message, assistant, user
from compaction.context.sizes import estimate_text
from compaction.context.text import clip
from compaction.formats.plain_text import call_text
from explorer.common.redaction import mask
from explorer.digests.words import stems
from explorer.transcripts.beats import Beat
from explorer.transcripts.transcript import Entry

TOOL_TOKENS = 120
"""How much is kept of one tool call, tool result or injected message."""
_SMALLEST_SKETCH = 48
_MASKING_MARGIN = 2000


@dataclass(frozen=True)
class Scene:
    """One Beat's text."""

    number: int
    prompt: str
    steps: tuple[str, ...]
    """What followed the prompt, each with its speaker."""
    remarks: tuple[str, ...]
    """What the assistant said in words."""
    shortened: int = 0
    """How many of the steps were cut short."""

    @cached_property
    def text(self) -> str:
        return "\n".join([f"[Beat {self.number}]", f"User: {self.prompt}", *self.steps])

    @cached_property
    def stems(self) -> set[str]:
        return stems("\n".join([self.prompt, *self.steps]))

    @cached_property
    def spoken_size(self) -> int:
        return 12 + estimate_text(self.prompt) + sum(estimate_text(r) + 1 for r in self.remarks)

    def messages(self) -> list[Message]:
        return [user(self.prompt or "(nothing)"), assistant("\n".join(self.steps) or "(no answer)")]

    def sketch(self, size: int) -> str:
        """The prompt and the last things that the assistant said, in about `size` tokens."""
        answer_size = self.spoken_size - estimate_text(self.prompt)
        prompt = clip(self.prompt, max(size * 2 // 5, size - answer_size))
        room = size - estimate_text(prompt) - 8
        said: list[str] = []
        for remark in reversed(self.remarks):
            if said and estimate_text(remark) > room:
                break
            said.insert(0, clip(remark, room))
            room -= estimate_text(said[0]) + 1
        return f"[Beat {self.number}]\nUser: {prompt}\nAssistant: {' '.join(said) or '(nothing)'}"


def scene_of(beat: Beat, entries: Iterable[Entry], tool_tokens: int = TOOL_TOKENS) -> Scene:
    """The masked, shortened text of one Beat, from its entries."""
    prompt, steps, remarks, shortened = "", [], [], 0
    for entry in entries:
        message = entry.message
        if entry.replaces_context or message.role == "system":
            continue
        if entry.kind == "prompt":
            prompt = mask(message.text.strip())
            continue
        asides = list(map(call_text, message.tool_calls))
        if message.role == "tool":
            asides = [f"[{'error' if message.is_error else 'result'}] {message.text}"]
        elif message.role == "user":
            asides = [f"[injected] {message.text}"]
        elif message.text.strip():
            remarks.append(mask(message.text.strip()))
            steps.append(f"Assistant: {remarks[-1]}")
        for aside in asides:
            shortened += estimate_text(aside) > tool_tokens
            steps.append(clip(mask(aside[: tool_tokens * 4 + _MASKING_MARGIN]), tool_tokens))
    return Scene(beat.number, prompt or mask(beat.prompt), tuple(steps), tuple(remarks), shortened)


def outline(scenes: Sequence[Scene], room: int) -> list[str]:
    """Sketches within `room`. If not every Beat fits, they are taken evenly from first to last."""
    most = max(room // _SMALLEST_SKETCH, 2)
    if len(scenes) > most and sum(scene.spoken_size for scene in scenes) > room:
        scenes = [scenes[round(i * (len(scenes) - 1) / (most - 1))] for i in range(most)]
    sketches = {}
    # The short ones go first, so that the long ones share what they leave.
    for done, scene in enumerate(sorted(scenes, key=lambda scene: scene.spoken_size)):
        sketches[scene.number] = sketch = scene.sketch(room // (len(scenes) - done))
        room -= estimate_text(sketch) + 1
    return [sketches[scene.number] for scene in scenes]


def one_line(text: str) -> str:
    return re.sub(r"[\s\0]+", " ", text).strip()
