"""A report as a table, JSON and CSV, where an unknown figure is "unknown", omitted and empty."""

import csv
import io

from compaction.context.json_values import Json, known
from explorer.common.figures import duration, number
from explorer.runs.report.calls import Call
from explorer.runs.report.reports import Report
from explorer.runs.report.totals import Totals

TABLE_HEADINGS = (
    "Calls", "Failed", "Prompt", "Cached", "Evaluated", "Output", "Cost",
    "Median latency", "Median queue",
)  # fmt: skip
CSV_COLUMNS = (
    "turnIndex", "kind", "id", "label", "model", "cacheState", "superseded",
    "promptTokens", "cachedTokens", "evaluatedTokens", "cacheWriteTokens", "completionTokens",
    "cachedShareEstimate", "costUsd", "latencyMs", "queuedMs", "promptMs", "error",
)  # fmt: skip

_FORMULA_STARTS = (*"=+-@", *"＝＋－＠")


def table_rows(report: Report) -> list[tuple[str, list[str]]]:
    """A label and its cells for each probe, and last for the whole run."""
    return [
        (
            totals.label,
            [
                number(len(totals.calls)),
                number(totals.failed),
                *(
                    s.as_tokens
                    for s in (totals.prompt, totals.cached, totals.evaluated, totals.output)
                ),
                totals.cost.as_dollars,
                duration(totals.median_latency_ms),
                duration(totals.median_queued_ms),
            ],
        )
        for totals in [*report.by_probe, report.total]
    ]


def report_json(report: Report) -> Json:
    return {
        "runId": report.run_id,
        "title": report.title,
        "total": _totals_json(report.total),
        "answers": _totals_json(report.answers),
        "fanouts": _totals_json(report.fanouts),
        "probes": [
            {"id": t.calls[0].id, "kind": t.calls[0].kind, "label": t.label, **_totals_json(t)}
            for t in report.by_probe
        ],
        "cacheSaved": known(
            tokens=report.total.cached.exact,
            tokensEstimate=report.total.estimated_cached or None,
            usdEstimate=report.savings.usd,
            msEstimate=report.savings.ms and round(report.savings.ms),
        ),
        "turns": [
            {
                "index": turn.index,
                "contextTokensBefore": turn.context_tokens_before,
                "contextTokensAfter": turn.context_tokens_after,
                "switches": [s.model_dump(by_alias=True, exclude_none=True) for s in turn.switches],
                "calls": [_call_json(call) for call in report.calls_by_turn[turn.index]],
            }
            for turn in report.turns
        ],
    }


def report_csv(report: Report) -> str:
    """One row a call."""
    writer = csv.DictWriter(text := io.StringIO(), CSV_COLUMNS, extrasaction="ignore")
    writer.writeheader()
    for call in report.calls:
        writer.writerow({key: _cell(value) for key, value in _call_json(call).items()})
    return text.getvalue()


def _call_json(call: Call) -> Json:
    return known(
        turnIndex=call.turn,
        kind=call.kind,
        id=call.id,
        label=call.label,
        model=str(call.model),
        cacheState=call.cache_state,
        superseded=call.superseded,
        **call.usage.to_json(),
        evaluatedTokens=call.usage.evaluated,
        cachedShareEstimate=call.cached_share_estimate,
        latencyMs=call.latency_ms,
        queuedMs=call.queued_ms,
        error=call.error,
    )


def _totals_json(totals: Totals) -> Json:
    sums = {
        "promptTokens": totals.prompt,
        "cachedTokens": totals.cached,
        "evaluatedTokens": totals.evaluated,
        "completionTokens": totals.output,
        "costUsd": totals.cost,
        "latencyMs": totals.latency,
    }
    floors = {key: each.floor for key, each in sums.items() if each.unknown_parts and each.floor}
    return known(
        calls=len(totals.calls),
        failed=totals.failed,
        **{key: each.exact for key, each in sums.items()},
        cachedShare=totals.cached_share,
        medianLatencyMs=totals.median_latency_ms,
        medianQueuedMs=totals.median_queued_ms,
        atLeast=floors or None,
    )


def _cell(value: object) -> object:
    """A CSV cell. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value
    text = " ".join(value.replace("\0", " ").split())
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
