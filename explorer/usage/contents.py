"""What each request of a session held: its items, in sizes that add up to the provider's count."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

from compaction.context.json_text import decode, encode
from explorer.usage.items import LABELS, Item, PartId


class Step(NamedTuple):
    """One request on the live branch."""

    call: int | None
    """Its place among the session's calls. `None` if the tool recorded no counts."""
    position: int
    """How many entries came before it."""
    tokens: int
    """The provider's count of the prompt, or without a `call` an estimate."""
    input_usd: float | None
    """What the prompt cost, which leaves out the reply."""
    after_prompt: bool = False
    after_compaction: bool = False
    reasoning_dropped: bool = False
    """By the counts, it went without reasoning that the step before had."""
    tools_added: bool = False
    """Tools were announced or loaded since the step before."""


@dataclass(frozen=True)
class Contents:
    items: Sequence[Item]
    steps: Sequence[Step]
    scale: float = 1
    """The provider's tokens for each estimated one."""
    compacted_since: bool = False
    """The tool has compacted after the last step, so the size of the context now is unknown."""

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        *tables, scale, compacted_since = decode(packed)
        items, steps = (zip(*columns, strict=True) for columns in tables)
        return cls(
            list(map(Item._make, items)), list(map(Step._make, steps)), scale, compacted_since
        )

    def pack(self) -> bytes:
        """As JSON, column by column."""
        tables = (list(zip(*rows, strict=True)) for rows in (self.items, self.steps))
        return encode([*tables, self.scale, self.compacted_since])

    def without(self, copied: Collection[int]) -> Self:
        """With the items as only the later calls carried them. A fork's copies come first."""
        if not copied:
            return self
        since = bisect_right(self.steps, max(copied), key=lambda step: step.call or 0)
        later = [item._replace(start=max(item.start, since)) for item in self.items]
        return replace(self, items=[item for item in later if item.end > item.start])

    @property
    def is_counted(self) -> bool:
        return bool(self.steps) and self.steps[0].call is not None

    def call_number(self, step: int) -> int:
        """From 1. Without recorded calls, the replies are numbered."""
        call = self.steps[step].call
        return (step if call is None else call) + 1

    def step_of_call(self, number: int) -> int:
        """The last step up to the call of this number, or else the first."""
        return max(bisect_right(range(len(self.steps)), number, key=self.call_number) - 1, 0)

    def step_before(self, position: int) -> int:
        """The last step whose reply lies before this entry, or else the first."""
        return max(bisect_left(self.steps, position, key=lambda step: step.position) - 1, 0)

    def held(self, step: int) -> list[Item]:
        """The items of one request. Their sizes add up to its `tokens`."""
        items = [item for item in self.items if item.start <= step < item.end]
        sizes = _within([item.tokens for item in items], self.steps[step].tokens)
        pairs = zip(items, sizes, strict=True)
        items = [item if item.tokens == n else item._replace(tokens=n) for item, n in pairs if n]
        rest = self.steps[step].tokens - sum(sizes)
        return [Item("unrecorded", "", "", rest), *items] if rest else items

    def parts(self, step: int) -> dict[PartId, int]:
        """The tokens of one request by part. It is quick enough to ask of every step."""
        total = self.steps[step].tokens
        sizes = _within([series[step] for series in self._series.values()], total)
        return dict(zip(self._series, sizes, strict=True)) | {"unrecorded": total - sum(sizes)}

    def carried(self, item: Item) -> int:
        """An item's size times the calls that carried it."""
        return round(self._over(item, self._weights))

    def usd(self, item: Item) -> float | None:
        """Its share, by size, of what the prompts of those calls cost."""
        return self._over(item, self._prices) if self._prices else None

    @staticmethod
    def _over(item: Item, running: list[float]) -> float:
        return item.tokens * (running[item.end] - running[item.start])

    @cached_property
    def _series(self) -> dict[PartId, list[int]]:
        changes = {part: [0] * (len(self.steps) + 1) for part in LABELS}
        for part, _, _, tokens, _, _, start, end in self.items:
            changes[part][start] += tokens
            changes[part][end] -= tokens
        return {part: list(accumulate(each)) for part, each in changes.items()}

    @cached_property
    def _fits(self) -> list[float]:
        """Below 1 where the items come to more than was sent, so some must have gone unrecorded."""
        held = map(sum, zip(*self._series.values(), strict=True))
        return [min(s.tokens / (n or 1), 1) for s, n in zip(self.steps, held, strict=False)]

    @cached_property
    def _weights(self) -> list[float]:
        return _running(self._fits)

    @cached_property
    def _prices(self) -> list[float]:
        """The running sum of what a token cost. It is empty unless every step has a price."""
        if any(step.input_usd is None for step in self.steps):
            return []
        pairs = zip(self.steps, self._fits, strict=True)
        return _running(fit * (step.input_usd or 0) / (step.tokens or 1) for step, fit in pairs)


def _running(values: Iterable[float]) -> list[float]:
    return list(accumulate(values, initial=0.0))


def _within(sizes: list[int], room: int) -> list[int]:
    """As they are if they fit, and else shrunk alike to fill the room exactly."""
    if (total := sum(sizes)) <= room:
        return sizes
    edges = [upto * room // total for upto in accumulate(sizes, initial=0)]
    return [edges[place + 1] - edges[place] for place in range(len(sizes))]
