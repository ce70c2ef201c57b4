"""Checks a model's claims against the session before they are stored."""

from collections.abc import Iterable, Sequence

from compaction.context.json_values import Json
from compaction.context.text import count
from explorer.digests.stages import Fact, Phase
from explorer.digests.story import Scene
from explorer.digests.words import invented, share_found, stems, words

SUPPORTED = 0.6
"""The share of a fact's words that must stand in its Beat."""
_FEWEST_WORDS = 2


class Checker:
    """Checks claims about one session, and notes those that it drops or doubts."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.notes: list[str] = []
        self._scenes = {scene.number: scene for scene in scenes}
        self._text = "\n".join(scene.text for scene in scenes).lower()

    def summary(self, text: str) -> str:
        if unknown := invented(text, self._text):
            self.notes.append(f"The summary names {', '.join(unknown)}: not found in the session.")
        claim = stems(text)
        if all(claim.isdisjoint(scene.stems) for scene in self._scenes.values()):
            self.notes.append("The summary shares no word with the session.")
        return text

    def learnings(self, texts: Iterable[str]) -> list[str]:
        offered = distinct(texts)
        kept = [text for text in offered if not invented(text, self._text)]
        self._left_out(len(offered) - len(kept), "learning", "naming what the session does not")
        return kept

    def phases(self, offered: Sequence[Phase]) -> list[Json]:
        """The phases, corrected so that they follow each other and hold every Beat once."""
        real = [phase for phase in offered if phase.first_beat in self._scenes and phase.name]
        self._left_out(len(offered) - len(real), "phase", "with no name or no such beat")
        by_start = {phase.first_beat: phase for phase in reversed(real)}
        starts = sorted(by_start)
        bounds = [min(self._scenes), *starts[1:], max(self._scenes) + 1]
        return [
            {
                "name": by_start[start].name,
                "summary": by_start[start].summary,
                "firstBeat": bounds[position],
                "lastBeat": bounds[position + 1] - 1,
            }
            for position, start in enumerate(starts)
        ]

    def facts(self, offered: Sequence[Fact]) -> list[Json]:
        """The facts, each with the Beat that supports it. The rest are marked or dropped."""
        claimed = {fact.text: fact.beat for fact in reversed(offered)}
        texts = distinct(fact.text for fact in offered if len(stems(fact.text)) >= _FEWEST_WORDS)
        kept = [fact for text in texts if (fact := self._place(text, claimed[text]))]
        self._left_out(len(texts) - len(kept), "fact", "citing a beat that does not exist")
        return sorted(kept, key=lambda fact: fact["beat"])

    def _place(self, text: str, claimed: int) -> Json | None:
        claim = stems(text)
        shares = {number: share_found(claim, scene.stems) for number, scene in self._scenes.items()}
        for number in sorted(shares, key=lambda number: (-shares[number], number != claimed)):
            if shares[number] < SUPPORTED:
                break
            if not invented(text, self._scenes[number].text.lower()):
                return {"text": text, "beat": number, "supported": True}
        return {"text": text, "beat": claimed, "supported": False} if claimed in shares else None

    def _left_out(self, number: int, noun: str, why: str) -> None:
        if number:
            self.notes.append(f"Left out {count(number, noun)} {why}.")


def distinct(texts: Iterable[str]) -> list[str]:
    """Drops items with no word, and repeats that differ only in case or punctuation."""
    firsts: dict[tuple[str, ...], str] = {}
    for text in texts:
        firsts.setdefault(tuple(words(text)), text)
    return [text for key, text in firsts.items() if key]
