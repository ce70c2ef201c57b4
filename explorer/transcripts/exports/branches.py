"""A chat that was edited or regenerated is a tree, of which the user saw one branch."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from explorer.transcripts.base.files import Reading

CUT_OFF = "cut off from the conversation by a missing message"


def walk(parents: Mapping[str, str], leaf: str, reading: Reading) -> Iterator[tuple[str, bool]]:
    """Each id in order, and whether it is `leaf` or above it. Others precede what replaced them.

    `parents` has the empty string for a root. Without that leaf, the last one listed is taken.
    """
    children = defaultdict(list)
    for node, parent in parents.items():
        children[parent].append(node)
    if leaf not in parents:
        leaf = next((node for node in reversed(list(parents)) if node not in children), "")
    live: dict[str, None] = {}
    while leaf in parents and leaf not in live:
        live[leaf], leaf = None, parents[leaf]
    pending, seen = list(live)[-1:] + children[leaf], set()
    pending.sort(key=lambda node: node not in live)
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node, node in live
            pending += sorted(children[node], key=lambda child: child not in live)
    if lost := len(parents) - len(seen):
        reading.skipped[CUT_OFF] += lost
