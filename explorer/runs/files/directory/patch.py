"""Changing only those lines of a run's files that a change in the database has outdated."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from django.db import transaction

from compaction.context.json_values import Json
from explorer.runs import spans
from explorer.runs.files.directory import disk, layout, transcript
from explorer.runs.files.directory.fanout_log import FANOUT, fanout_line
from explorer.runs.files.directory.history_log import HISTORY, switch_line, turn_line
from explorer.runs.files.directory.snapshot import Snapshot, SwitchPlace, switch_places
from explorer.runs.store.runs import get_run


@dataclass(frozen=True, slots=True)
class Patch:
    """Applying it leaves the bytes that `layout.render` gives.

    `meta.json` is written last, so a folder that was patched halfway is seen to need rewriting.
    """

    meta: Json
    """As the folder has it."""
    places: list[SwitchPlace]
    changed: set[int]
    """The turns that are new, or whose own rows have changed."""
    snapshot: Snapshot
    """Of those, and of the turns that are now adopted, left behind or followed by a switch."""

    @classmethod
    def of(cls, run_id: str, meta: Json, changed: Iterable[int]) -> Self:
        with transaction.atomic():
            run, written = get_run(run_id), meta["run"]
            places = switch_places(run)
            changed = {*changed, *range(written["turnCount"], run.turn_count)}
            restated = {*spans.unpack(written["lineage"])} ^ {*spans.unpack(run.lineage)}
            restated |= {place.follows for place in places if place.adopts in changed}
            if new := places[meta["switchCount"] :]:
                restated |= {place.follows for place in new}
                restated |= {
                    place.adopts
                    for number, place in enumerate(places)
                    if place.adopts is not None
                    and (number == meta.get("switchInForce") or place.pk == run.switch_id)
                }
            return cls(meta, places, changed, Snapshot.read(run, places, changed | restated))

    def apply(self, folder: Path) -> None:
        snapshot, written = self.snapshot, self.meta["run"]
        known_switches = self.meta["switchCount"]
        fanout = {turn.index: fanout_line(turn, after) for turn, after in snapshot.timeline()}
        news = replace(
            snapshot,
            switches=[s for s in snapshot.switches if snapshot.numbers[s.pk] >= known_switches],
        )
        names = {*self.meta["files"], *self._extend_transcript(folder, news)}
        for name, records in transcript.learnings(news).items():
            held = (folder / name).read_bytes() if name in names else b""
            unseen = (record for record in records if record["id"].encode() not in held)
            disk.replace(folder / name, held + disk.jsonl(unseen))
            names.add(name)
        disk.set_lines(folder / FANOUT, written["turnCount"], fanout)
        disk.set_lines(folder / HISTORY, written["turnCount"] + known_switches, self._history())
        sizes = {name: (folder / name).stat().st_size for name in names}
        disk.replace(folder / layout.META, layout.meta_file(snapshot, sizes))

    def _extend_transcript(self, folder: Path, news: Snapshot) -> Iterable[str]:
        """Returns the names of the segments that it wrote."""
        segments = transcript.segments(news, self.meta["run"]["nextPosition"], self.meta["files"])
        if (first := next(iter(segments))) != transcript.LIVE_SEGMENT:
            (folder / transcript.LIVE_SEGMENT).replace(folder / first)
        for name, lines in segments.items():
            disk.append(folder / name, disk.jsonl(lines))
        return segments

    def _history(self) -> dict[int, Json]:
        """Its new and changed lines, by number. A switch's card may have moved within its turn."""
        snapshot, followed = self.snapshot, [place.follows for place in self.places]
        lines = {
            turn.index + bisect_left(followed, turn.index): turn_line(turn)
            for turn in snapshot.turns
            if turn.index in self.changed
        }
        for switch in snapshot.switches:
            place = self.places[number := snapshot.numbers[switch.pk]]
            if number >= self.meta["switchCount"] or place.adopts in self.changed:
                lines[place.follows + 1 + number] = switch_line(switch, snapshot.numbers)
        return lines
