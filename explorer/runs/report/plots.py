"""The report page's charts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from compaction import strategies
from explorer.common.figures import dollars, duration, number
from explorer.runs.files.transfer.logged import LoggedSwitch, LoggedTurn
from explorer.runs.report.calls import Call
from explorer.runs.report.reports import RunReport
from explorer.runs.report.totals import TimedTotals
from explorer.web.charts import Bar, BarChart, LineChart, Mark, Segment, Series, Tone, dollar_tick

TurnUrl = Callable[[int], str]
"""From a turn's number, counted from 1."""

TIMELINE_KEYS = {
    "queued": Segment(0, "faint", "Queued"),
    "annotation": Segment(0, "orange", "Annotation"),
    "baseline": Segment(0, "blue", "Baseline"),
    "overhead": Segment(0, "violet", "Overhead"),
    "failed": Segment(0, "red", "Failed"),
}


@dataclass(frozen=True, slots=True)
class Timeline:
    turn: LoggedTurn
    url: str
    wall_ms: float
    chart: BarChart


def context_chart(report: RunReport, url_of: TurnUrl) -> LineChart:
    points: list[tuple[int, float]] = [(0, report.turns[0].context_tokens_before)]
    marks = []
    for turn in report.turns:
        points.append((turn.index + 1, turn.context_tokens_after))
        points += [(turn.index + 1, switch.tokens_after) for switch in turn.switches]
        marks += [_mark(report, turn.index + 1, switch) for switch in turn.switches]
    series = [Series("Context tokens", points)]
    return LineChart("Context size by turn", series, marks, url_of=url_of)


def cost_chart(report: RunReport, url_of: TurnUrl) -> LineChart:
    """Each turn's cost in dollars, or in model time if no call is known to have cost money."""
    in_dollars = bool(report.total.cost.floor)

    def running(totals: TimedTotals, tone: Tone) -> Series:
        spent = dict.fromkeys(report.calls_by_turn, 0.0)
        for call in totals.calls:
            spent[call.turn] += (call.usage.cost_usd if in_dollars else call.latency_ms) or 0
        points = zip((index + 1 for index in spent), accumulate(spent.values()), strict=True)
        partial = (totals.cost if in_dollars else totals.latency).unknown_parts
        return Series(totals.label + (" (at least)" if partial else ""), [(0, 0), *points], tone)

    return LineChart(
        "Cumulative cost of answers and of probes",
        [running(report.answers, "blue"), running(report.fanouts, "orange")],
        tick_text=dollar_tick if in_dollars else _time_tick,
        value_text=dollars if in_dollars else duration,
        url_of=url_of,
    )


def timelines(report: RunReport, turns: Sequence[LoggedTurn], url_of: TurnUrl) -> list[Timeline]:
    """A timeline of each turn's fan-out, all on one scale."""
    bars = [_timeline_bars(report.calls_by_turn[turn.index]) for turn in turns]
    walls = [max(bar.end for bar in each) for each in bars]
    return [
        Timeline(
            turn,
            url_of(turn.index + 1),
            wall,
            BarChart(f"The fan-out of turn {turn.index + 1}", each, max(walls), legend=False),
        )
        for turn, each, wall in zip(turns, bars, walls, strict=True)
    ]


def _mark(report: RunReport, after_turn: int, switch: LoggedSwitch) -> Mark:
    change = f"{number(switch.tokens_before)} → {number(switch.tokens_after)} tokens"
    if switch.kind == "continue":
        text = f"After turn {after_turn}: continued from {_baseline_name(report, switch)}, {change}"
        return Mark(after_turn, switch.tokens_after, "Compaction", text)
    text = f"After turn {after_turn}: {switch.kind}, {change}"
    return Mark(after_turn, switch.tokens_after, "Restore or undo", text, "violet")


def _baseline_name(report: RunReport, switch: LoggedSwitch) -> str:
    """One made beside the turn's own cards has an id such as `compare:ledger`."""
    names = {strategy.id: strategy.name for strategy in strategies()}
    group, _, id_ = (switch.probe_id or "").rpartition(":")
    if not group:
        source = (turn for turn in report.turns if turn.index == switch.turn_index)
        names |= {result.probe_id: result.label for turn in source for result in turn.fanout}
    return names.get(id_) or "a baseline"


def _timeline_bars(calls: Sequence[Call]) -> list[Bar]:
    bars = [_timeline_bar(call) for call in calls if call.is_probe and not call.superseded]
    for call in calls:
        if call.id == "re-warm" and not call.is_probe:
            bars.append(_timeline_bar(call, start=max(bar.end for bar in bars)))
    return bars


def _timeline_bar(call: Call, start: float = 0) -> Bar:
    phases = {"queued": call.queued_ms, "failed" if call.error else call.kind: call.latency_ms or 0}
    segments = [
        replace(TIMELINE_KEYS[key], value=ms, text=duration(ms)) for key, ms in phases.items()
    ]
    return Bar(call.label, segments, duration(call.latency_ms), start=start)


def _time_tick(milliseconds: float) -> str:
    return f"{milliseconds:g} ms" if 0 < milliseconds < 100 else f"{milliseconds / 1000:,g} s"
