"""One request as a tree: its parts, their tools or servers, their files, and single messages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from compaction.context.json_values import Json, known
from explorer.usage.items import LABELS, Item, PartId

_LEVELS = 4


@dataclass(frozen=True)
class Node:
    label: str
    items: Sequence[Item]
    depth: int = 0

    @cached_property
    def tokens(self) -> int:
        return sum(item.tokens for item in self.items)

    @property
    def part(self) -> PartId:
        return self.items[0].part

    @property
    def position(self) -> int | None:
        """Of its entry, if it lies in just one."""
        positions = {item.position for item in self.items}
        return positions.pop() if len(positions) == 1 else None

    @cached_property
    def children(self) -> list["Node"]:
        """The largest first. A message has none."""
        groups: dict[str, list[Item]] = defaultdict(list)
        for item in self.items:
            if steps := _path(item)[self.depth :]:
                groups[steps[0]].append(item)
            else:
                groups["Other"].append(item)
        if self.depth >= _LEVELS or (list(groups) == ["Other"] and self.depth):
            return []
        nodes = (Node(label, items, self.depth + 1) for label, items in groups.items())
        return sorted(nodes, key=lambda node: -node.tokens)

    def trail(self, labels: Sequence[str]) -> list["Node"]:
        """From here down through the children with these labels, for as long as there are any."""
        child = next((c for c in self.children if [c.label] == list(labels[:1])), None)
        return [self, *child.trail(labels[1:])] if child and child.children else [self]

    def to_json(self) -> Json:
        """Messages are left out, and so are the names that are only a message's first words."""
        named = self.part not in ("prompts", "answers") and any(
            len([*filter(None, (item.group, item.name))]) >= self.depth for item in self.items
        )
        parts = [child.to_json() for child in self.children] if named else None
        return known(label=self.label, tokens=self.tokens, parts=parts or None)


def _path(item: Item) -> list[str]:
    steps = [LABELS[item.part], *filter(None, (item.group, item.name))]
    return steps if item.position is None else [*steps, f"Message {item.position + 1:,}"]
