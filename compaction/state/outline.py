"""Fitting a state into a room: every entry has wordings of several lengths, granted in turns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from compaction.context.sizes import unrounded_estimate
from compaction.state.handoff import HEADINGS, Section, folder_note, left_out_note, write_sections

_NOTE_SIZE = unrounded_estimate(f"\n{left_out_note(100_000)}")


@dataclass
class Outline:
    """The entries chosen so far. Their text never takes more than the room that it began with."""

    left: float
    totals: Mapping[Section, int]
    """How many entries there are, for each section that says when some were left out."""
    folder: str = ""
    """What the paths of the files are relative to."""
    chosen: dict[Section, dict[int, str]] = field(default_factory=dict)

    def grant(self, section: Section, wordings: Iterable[tuple[int, str]], most: float) -> None:
        """Sets each entry to its wording, if that is longer and fits, spending at most `most`."""
        for position, wording in wordings:
            cost = self._cost(section, position, wording)
            is_new = position not in self.chosen.get(section, ())
            if (is_new or cost > 0) and cost <= min(most, self.left):
                self.chosen.setdefault(section, {})[position] = wording
                self.left -= cost
                most -= cost

    def _cost(self, section: Section, position: int, wording: str) -> float:
        entries = self.chosen.get(section, {})
        if position in entries:
            return unrounded_estimate(wording) - unrounded_estimate(entries[position])
        cost = unrounded_estimate(f"\n{wording}")
        total = self.totals.get(section, 0)
        if not entries:
            opening = "\n".join(["\n", HEADINGS[section], *self._preface(section)])
            cost += unrounded_estimate(opening) + _NOTE_SIZE * (total > 1)
        if 1 < total == len(entries) + 1:
            cost -= _NOTE_SIZE
        return cost

    def size(self, section: Section) -> float:
        return sum(map(unrounded_estimate, self.chosen.get(section, {}).values()))

    def is_whole(self, section: Section) -> bool:
        return len(self.chosen.get(section, ())) == self.totals[section]

    def text(self) -> str:
        sections = {}
        for section, entries in self.chosen.items():
            sections[section] = [*self._preface(section), *(entries[at] for at in sorted(entries))]
            if (missing := self.totals.get(section, 0) - len(entries)) > 0:
                sections[section].append(left_out_note(missing))
        return write_sections(sections)

    def _preface(self, section: Section) -> list[str]:
        return [folder_note(self.folder)] if section == "files" and self.folder else []
