"""The prefix measurement: did a request extend the answer's, and did the cache agree?"""

import hashlib
from dataclasses import dataclass

from compaction.context.messages import Message
from compaction.context.model import Model, ModelRef, Request, ToolSpec
from compaction.context.sizes import Sizer
from compaction.context.usage import Usage
from fanout.results import MissCause


@dataclass(frozen=True, slots=True)
class Prefix:
    """The answer's last request plus the answer: what a backend may have cached."""

    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    warm_on: ModelRef | None = None
    """The model that has just read it, if any."""
    cold_ms_per_token: float | None = None
    """How fast that model reads an uncached prompt, if it has been seen to."""

    def is_shared_by(self, request: Request) -> bool:
        leading = request.messages[: len(self.messages)]
        return request.tools == self.tools and leading == self.messages

    def miss_cause(
        self, request: Request, usage: Usage, model: Model, *, overlapped: bool
    ) -> MissCause | None:
        """Why a request that shared the prefix was not served from the cache, if it was not."""
        if usage.cached is None or not usage.prompt:
            return None
        if usage.cached >= usage.prompt / 2:
            return None
        # Hosted caches end at the previous prompt, so the answer is not expected in them.
        size = Sizer().total
        expected = usage.prompt * size(self.messages[:-1]) / size(request.messages)
        if usage.cached and usage.cached >= expected / 2:
            return None
        if expected < model.traits.min_cached_tokens:
            return "too-short"
        if overlapped and model.traits.admission == "serial":
            return "slots"
        if self.warm_on is None:
            return "cold"
        return "evicted" if self.warm_on == model.ref else "other-model"

    def estimate_cached_share(self, usage: Usage, model: Model) -> float | None:
        """How much faster than cold the prompt was read, where only timings are reported."""
        if usage.cached is not None or usage.prompt_ms is None or not usage.prompt:
            return None
        if not self.cold_ms_per_token or model.ref != self.warm_on:
            return None
        return round(max(0.0, 1 - usage.prompt_ms / (usage.prompt * self.cold_ms_per_token)), 2)


def digest(request: Request) -> str:
    """A fingerprint of what a request adds, to tell whether one derived later is the same."""
    own = request.messages[request.reusable or 0 :]
    text = "\0".join([str(len(request.messages)), *(message.text for message in own)])
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
