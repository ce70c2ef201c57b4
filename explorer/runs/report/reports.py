"""A Run's report, from a stored run or from a `fanout.jsonl`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from compaction.context.json_values import Json, known
from explorer.common.errors import Refusal
from explorer.common.figures import dollars, duration, number
from explorer.runs.files.directory.fanout_log import FANOUT, figures_line
from explorer.runs.files.directory.snapshot import Snapshot
from explorer.runs.files.transfer.bundles import run_folders
from explorer.runs.files.transfer.logged import LoggedSwitch, LoggedTurn
from explorer.runs.files.transfer.original import logged_turns
from explorer.runs.report.calls import Call, calls_of
from explorer.runs.report.totals import Savings, TimedTotals
from explorer.runs.store.runs import as_title, find_run
from explorer.usage.report import Report

_KIND_ORDER = ("answer", "annotation", "baseline", "overhead")


class RunReport(Report):
    csv_columns = (
        "turnIndex", "kind", "id", "label", "model", "cacheState", "superseded",
        "promptTokens", "cachedTokens", "evaluatedTokens", "cacheWriteTokens", "completionTokens",
        "cachedShareEstimate", "costUsd", "latencyMs", "queuedMs", "promptMs", "error",
    )  # fmt: skip

    total: TimedTotals

    def __init__(self, run_id: str, title: str, turns: Sequence[LoggedTurn]) -> None:
        self.run_id, self.title, self.turns = run_id, title, turns
        self.calls_by_turn = {turn.index: list(calls_of(turn)) for turn in turns}
        self.calls = [call for calls in self.calls_by_turn.values() for call in calls]
        self.total = TimedTotals.of_calls("Total", self.calls)
        self.answers = TimedTotals.of_calls(
            "Answers", [c for c in self.calls if c.kind == "answer"]
        )
        self.fanouts = TimedTotals.of_calls("Probes", [c for c in self.calls if c.kind != "answer"])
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
                lines = logged_turns(first / FANOUT)
        else:
            lines = logged_turns(path / FANOUT if path.is_dir() else path)
        for _, logged in lines:
            turns.setdefault(logged.index, logged)
            newest = turns[max(turns)] if logged.continued_from else logged
            if logged.by_original and (switch := _original_switch(logged, newest)):
                update = {"switches": (*newest.switches, switch)}
                turns[newest.index] = newest.model_copy(update=update)
        ordered = [turns[index] for index in sorted(turns)]
        return cls(ordered[0].run_id, as_title(ordered[0].user_text) or "Run", ordered)

    @cached_property
    def by_probe(self) -> list[TimedTotals]:
        groups: dict[tuple[str, str], list[Call]] = defaultdict(list)
        for call in sorted(self.calls, key=lambda call: _KIND_ORDER.index(call.kind)):
            groups[call.kind, call.id].append(call)
        return [TimedTotals.of_calls(calls[-1].label, calls) for calls in groups.values()]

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

    def groups(self) -> list[TimedTotals]:
        return self.by_probe

    def caveats(self) -> dict[str, int]:
        replaced = sum(call.superseded for call in self.calls)
        return super().caveats() | {
            "Replaced by a later run of the probe, and still counted": replaced
        }

    def csv_rows(self) -> list[Json]:
        return [call.to_json() for call in self.calls]

    def to_json(self) -> Json:
        return {
            "runId": self.run_id,
            "title": self.title,
            "total": self.total.to_json(),
            "answers": self.answers.to_json(),
            "fanouts": self.fanouts.to_json(),
            "probes": [
                {"id": t.calls[0].id, "kind": t.calls[0].kind, "label": t.label, **t.to_json()}
                for t in self.by_probe
            ],
            "cacheSaved": known(
                tokens=self.total.cached.exact,
                tokensEstimate=self.total.estimated_cached or None,
                usdEstimate=self.savings.usd,
                msEstimate=self.savings.ms and round(self.savings.ms),
            ),
            "turns": [self._turn_json(turn) for turn in self.turns],
        }

    def _turn_json(self, turn: LoggedTurn) -> Json:
        return {
            "index": turn.index,
            "contextTokensBefore": turn.context_tokens_before,
            "contextTokensAfter": turn.context_tokens_after,
            "switches": [s.model_dump(by_alias=True, exclude_none=True) for s in turn.switches],
            "calls": [call.to_json() for call in self.calls_by_turn[turn.index]],
        }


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
