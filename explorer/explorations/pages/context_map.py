"""One level of a request's tree, as a treemap and a list, with the addresses that open it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.urls import reverse

from compaction.context.text import count
from explorer.explorations.pages.usage_charts import TONES
from explorer.usage.items import path_end
from explorer.usage.session_report import Context
from explorer.usage.tree import Node
from explorer.web.charts import Tile, Treemap, compact_number

_MOST_TILES = 150
_MOST_INNER = 12


@dataclass(frozen=True)
class ContextMap:
    session: int
    context: Context
    opened: Sequence[str]
    """The labels that lead down from the top."""

    @cached_property
    def trail(self) -> list[Node]:
        return self.context.tree.trail(self.opened)

    @property
    def node(self) -> Node:
        return self.trail[-1]

    @property
    def way_up(self) -> list[tuple[str, str]]:
        """The label and the address of each level above."""
        labels = self._labels
        return [(n.label, self._address(labels[:depth])) for depth, n in enumerate(self.trail[:-1])]

    @cached_property
    def tiles(self) -> list[Tile]:
        return self._tiles(self.node, self._labels, _MOST_TILES)

    @property
    def rows(self) -> list[tuple[Tile, float]]:
        """Each tile with its share of the whole context."""
        return [(tile, tile.value / self.context.tree.tokens) for tile in self.tiles]

    @property
    def has_remainder(self) -> bool:
        return any(child.part == "unrecorded" for child in self.node.children)

    @property
    def treemap(self) -> Treemap:
        return Treemap(self.tiles)

    @property
    def _labels(self) -> list[str]:
        return [node.label for node in self.trail[1:]]

    def _tiles(self, parent: Node, labels: list[str], most: int) -> list[Tile]:
        shown, rest = parent.children[:most], parent.children[most:]
        tiles = [self._tile(node, [*labels, node.label], parent is self.node) for node in shown]
        if tokens := sum(node.tokens for node in rest):
            label = count(len(rest), "smaller one")
            url = "" if parent is self.node else self._address(labels)
            tone = TONES[parent.part]
            tiles.append(Tile(label, tokens, compact_number(tokens), tone, url, opens=True))
        return tiles

    def _tile(self, node: Node, labels: list[str], has_inner: bool) -> Tile:
        position = node.position if node.depth > 1 else None
        opens = position is None and bool(node.children)
        url = self._address(labels) if opens else ""
        if position is not None:
            url = f"{reverse('explorations:transcript', args=[self.session])}?at={position}"
        inner = self._inner(node, labels) if opens and has_inner else []
        size = compact_number(node.tokens)
        return Tile(
            path_end(node.label, 40), node.tokens, size, TONES[node.part], url, opens, inner
        )

    def _inner(self, node: Node, labels: list[str]) -> list[Tile]:
        """A lone child would only repeat its parent, so its own children are shown."""
        only, *others = node.children
        if not others and len(only.children) > 1:
            return self._tiles(only, [*labels, only.label], _MOST_INNER)
        return self._tiles(node, labels, _MOST_INNER)

    def _address(self, labels: Sequence[str]) -> str:
        return f"?{urlencode({'call': self.context.call, 'open': labels}, doseq=True)}#context"
