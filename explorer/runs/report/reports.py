"""A report, from a stored run or from a `fanout.jsonl`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from explorer.common.errors import Refusal
from explorer.common.figures import dollars, duration, number
from explorer.runs.files.directory.fanout_log import FANOUT, figures_line
from explorer.runs.files.directory.snapshot import Snapshot
from explorer.runs.files.transfer.bundles import run_folders
from explorer.runs.files.transfer.logged import LoggedSwitch, LoggedTurn
from explorer.runs.files.transfer.original import logged_turns
from explorer.runs.report.calls import Call, calls_of
from explorer.runs.report.totals import Savings, Totals
from explorer.runs.store.runs import as_title, find_run

_KIND_ORDER = ("answer", "annotation", "baseline", "overhead")


class Report:
    def __init__(self, run_id: str, title: str, turns: Sequence[LoggedTurn]) -> None:
        self.run_id, self.title, self.turns = run_id, title, turns
        self.calls_by_turn = {turn.index: list(calls_of(turn)) for turn in turns}
        self.calls = [call for calls in self.calls_by_turn.values() for call in calls]
        self.total = Totals.of("Total", self.calls)
        self.answers = Totals.of("Answers", [c for c in self.calls if c.kind == "answer"])
        self.fanouts = Totals.of("Probes", [c for c in self.calls if c.kind != "answer"])
        """Overheads count here, since only fanning out brings them about."""

    @classmethod
    def named(cls, text: str) -> Self:
        """The report of a run's id or its start, a `fanout.jsonl`, or an exported folder or zip."""
        path = Path(text).expanduser()
        if path.suffix or len(path.parts) > 1 or path.is_file():
            return cls.of_file(path)
        # An export is named by its run's id, and the run is the newer of the two.
        try:
            return cls.of_run(find_run(text).id)
        except Refusal:
            if not text or not path.is_dir():
                raise
        return cls.of_file(path)

    @classmethod
    def of_run(cls, run_id: str) -> Self:
        snapshot = Snapshot.of(run_id)
        turns = [LoggedTurn.model_validate(figures_line(*entry)) for entry in snapshot.timeline()]
        return cls(run_id, str(snapshot.run), turns)

    @classmethod
    def of_file(cls, path: Path) -> Self:
        """The report of a `fanout.jsonl`. A turn repeated to record a continue-from counts once."""
        turns: dict[int, LoggedTurn] = {}
        if path.suffix.lower() == ".zip":
            with run_folders(path) as (first, *others):
                if others:
                    raise Refusal(f"{path} holds {len(others) + 1} runs. Unpack it, and name one.")
                lines = list(logged_turns(first / FANOUT))
        else:
            lines = list(logged_turns(path / FANOUT if path.is_dir() else path))
        for _, logged in lines:
            turns.setdefault(logged.index, logged)
            newest = turns[max(turns)] if logged.continued_from else logged
            if logged.by_original and (switch := _original_switch(logged, newest)):
                update = {"switches": (*newest.switches, switch)}
                turns[newest.index] = newest.model_copy(update=update)
        ordered = [turns[index] for index in sorted(turns)]
        return cls(ordered[0].run_id, as_title(ordered[0].user_text) or "Run", ordered)

    @cached_property
    def by_probe(self) -> list[Totals]:
        groups: dict[tuple[str, str], list[Call]] = defaultdict(list)
        for call in sorted(self.calls, key=lambda call: _KIND_ORDER.index(call.kind)):
            groups[call.kind, call.id].append(call)
        return [Totals.of(calls[-1].label, calls) for calls in groups.values()]

    @cached_property
    def savings(self) -> Savings:
        return Savings.of(self.calls)

    @property
    def savings_text(self) -> str:
        total, saved = self.total, self.savings
        if total.cached.floor:
            worth = [f"about {duration(saved.ms)} of reading"] if saved.ms else []
            if saved.usd and saved.usd > 0:
                worth.append(f"about {dollars(saved.usd)} at list prices")
            text = f"The cache supplied {total.cached.as_tokens} prompt tokens"
            text += f", which saved {' and '.join(worth)} (estimated)." if worth else "."
        elif total.estimated_cached:
            text = "The backend reports no cached count. Its timings suggest that the probes read "
            text += f"about {number(total.estimated_cached)} tokens from the cache (estimated)."
        elif total.cached.unknown_parts:
            text = "Cached counts were not reported, so what the cache saved is unknown."
        else:
            text = "The cache supplied nothing."
        if saved.usd and saved.usd < 0:
            text += f" Writing to it cost about {dollars(-saved.usd)} more than it saved."
        return text

    @property
    def notes(self) -> list[str]:
        """The caveats that go with the totals."""
        counts = {
            "Without a known price": self.total.cost.unknown_parts,
            "Without a reported cached count": self.total.cached.unknown_parts,
            "Replaced by a later run of the probe, and still counted": sum(
                call.superseded for call in self.calls
            ),
        }
        return [f"{what}: {n:,} of {len(self.calls):,} calls." for what, n in counts.items() if n]


def _original_switch(logged: LoggedTurn, newest: LoggedTurn) -> LoggedSwitch | None:
    chosen = next((r for r in logged.fanout if r.probe_id == logged.continued_from), None)
    if chosen is None:
        return None
    before = newest.switches[-1].tokens_after if newest.switches else newest.context_tokens_after
    return LoggedSwitch.model_construct(
        kind="continue",
        turn_index=logged.index,
        probe_id=chosen.probe_id,
        tokens_before=before,
        tokens_after=chosen.result_tokens,
    )
