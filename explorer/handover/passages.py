"""One session's messages, ready to be looked up by handle or searched by words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from math import log
from typing import NamedTuple

from compaction.context.bridges import is_bridge
from compaction.context.messages import Message, ToolCall
from compaction.context.text import parts
from compaction.formats.plain_text import call_text, full_text
from compaction.handles import originals
from compaction.state.reader import read_state
from explorer.handover.markup import is_recalled

_PASSAGE_TOKENS = 150
_MOST_WORDS = 16
_WORD = re.compile(r"\w(?:\S*\w)?")

Original = Message | ToolCall


class Passage(NamedTuple):
    session: str
    title: str
    original: Original
    text: str
    folded: str


@dataclass(eq=False)
class Recorded:
    id: str
    messages: Sequence[Message]
    title: str = ""
    earlier: str = ""
    """The id of the session that it continues."""

    @cached_property
    def by_handle(self) -> dict[str, Original]:
        # A ledger also cuts these short, and they are only parts of a call or of a result.
        state = read_state(self.messages)
        quotes = [*state.choices, *filter(None, [state.plan])]
        quoted = (replace(self.messages[q.index], text=q.text, tool_calls=()) for q in quotes)
        return dict(originals([*quoted, *self.messages]))

    @cached_property
    def passages(self) -> list[Passage]:
        """Newest first. Earlier recalls are left out, or each search would find the last one."""
        cut = (_cut(self.id, self.title, message) for message in reversed(self.messages))
        return list(chain.from_iterable(cut))


@lru_cache(maxsize=20_000)  # A session is read again whenever it grows, mostly unchanged.
def _cut(session: str, title: str, message: Message) -> list[Passage]:
    texts: list[tuple[Original, str]] = [(call, call_text(call)) for call in message.tool_calls]
    if message.role != "system" and not is_bridge(message):
        texts.append((message, full_text(message) if message.role == "tool" else message.text))
    return [
        Passage(session, title, original, piece, piece.casefold())
        for original, text in texts
        if not is_recalled(original)
        for piece in parts(text, _PASSAGE_TOKENS)
    ]


def matching(passages: Sequence[Passage], query: str) -> list[Passage]:
    """Those with every word, the exact phrase first. Failing that, those with the rarer half."""
    phrase = query.strip().casefold()
    words = list(dict.fromkeys(_WORD.findall(phrase)))[:_MOST_WORDS] or [phrase]
    scores: dict[int, float] = {}
    weights = []
    for word in words:
        found = [index for index, passage in enumerate(passages) if word in passage.folded]
        # A word that occurs nowhere counts for little: a question has many such.
        weights.append(log(1 + len(passages) / len(found)) if found else 1.0)
        for index in found:
            scores[index] = scores.get(index, 0) + weights[-1]
    full = [index for index, score in scores.items() if score >= sum(weights) - 1e-9]
    chosen = full or [index for index, score in scores.items() if score > sum(weights) / 2]
    chosen.sort(key=lambda index: (phrase not in passages[index].folded, -scores[index], index))
    distinct: dict[str, Passage] = {}
    for index in chosen:
        distinct.setdefault(passages[index].text, passages[index])
    return list(distinct.values())
