"""The report of one Source Session, whether it comes from a file or from the store."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

from compaction.context.json_values import Json, known
from compaction.context.usage import Usage
from explorer.transcripts.calls import Call, fullness
from explorer.transcripts.transcript import Transcript
from explorer.usage import expenses
from explorer.usage.bills import bill_of
from explorer.usage.breaks import Break, Cause, find_breaks
from explorer.usage.contents import Contents
from explorer.usage.expenses import Expense
from explorer.usage.measurement import measure
from explorer.usage.report import Report
from explorer.usage.sums import Sum
from explorer.usage.totals import Totals
from explorer.usage.tree import Node

_COSTLIEST = 10


class Subagent(NamedTuple):
    id: str
    title: str
    calls: Sequence[Call]


class Context(NamedTuple):
    """One request."""

    call: int
    """Its number, from 1."""
    tree: Node
    window: int | None
    is_counted: bool

    @property
    def share(self) -> float | None:
        return self.tree.tokens / self.window if self.window else None

    def to_json(self) -> Json:
        return known(
            tokens=self.tree.tokens,
            window=self.window,
            estimated=not self.is_counted or None,
            parts=[part.to_json() for part in self.tree.children],
        )


class BreakGroup(NamedTuple):
    reason: str
    cause: Cause
    breaks: list[Break]

    @property
    def tokens(self) -> int:
        return sum(each.tokens for each in self.breaks)

    @property
    def extra(self) -> Sum:
        return Sum.of(each.extra_usd for each in self.breaks)


@dataclass
class SessionReport(Report):
    csv_columns = (
        "call", "sessionId", "at", "model", "purpose", "position",
        "promptTokens", "cachedTokens", "evaluatedTokens", "cacheWriteTokens",
        "cacheWrite1hTokens", "completionTokens", "reasoningTokens", "costUsd",
        "cacheBreak", "cacheBreakTokens", "cacheBreakCostUsd",
    )  # fmt: skip

    session_id: str
    title: str
    calls: Sequence[Call]
    contents: Contents
    subagents: Sequence[Subagent] = ()
    copied: Collection[int] = ()
    """The places of those calls that it copied from another session, which counts them."""
    until: int | None = None
    """The context is shown as it was before this entry, and by default at the last call."""

    def __post_init__(self) -> None:
        self._own = [(n, call) for n, call in enumerate(self.calls) if n not in self.copied]
        is_recorded = self.groups() or self.copied
        self.total = (
            Totals.joined("Total", self.groups()) if is_recorded else Totals.unrecorded("Total")
        )

    @classmethod
    def of(cls, transcript: Transcript, subagents: Sequence[Transcript] = ()) -> Self:
        seen = {call.id for call in transcript.calls}
        below = []
        for each in subagents:
            calls = [call for call in each.calls if not call.id or call.id not in seen]
            seen.update(call.id for call in calls)
            below.append(Subagent(each.id, each.title, calls))
        contents = measure(
            transcript.entries, transcript.calls, transcript.attachments, transcript.project
        )
        return cls(transcript.id, transcript.title, transcript.calls, contents, below)

    @cached_property
    def by_model(self) -> list[Totals]:
        models: dict[str, list[Usage]] = defaultdict(list)
        for _, call in self._own:
            models[call.model or "Unknown model"].append(call.usage)
        return [Totals.of(model, usages) for model, usages in models.items()]

    @cached_property
    def by_subagent(self) -> list[tuple[Subagent, Totals]]:
        return [
            (each, Totals.of(f"Sub-agent: {each.title}", [call.usage for call in each.calls]))
            for each in self.subagents
            if each.calls
        ]

    def groups(self) -> list[Totals]:
        return [*self.by_model, *(totals for _, totals in self.by_subagent)]

    @cached_property
    def spending(self) -> dict[str, float]:
        """What the known cost paid for. A model with no list price cannot be split."""
        bills = list(filter(None, (bill_of(call) for _, call in self._own)))
        extra = self.all_breaks.extra.floor
        spent = {
            "cached": sum(bill.cached for bill in bills),
            "breaks": extra,
            "uncached": sum(bill.uncached for bill in bills) - extra,
            "output": sum(bill.output for bill in bills),
            "subagents": sum(totals.cost.floor for _, totals in self.by_subagent),
        }
        spent["unsplit"] = self.total.cost.floor - sum(spent.values())
        return {key: usd for key, usd in spent.items() if usd > 1e-9}

    @cached_property
    def context(self) -> Context | None:
        steps = self.contents.steps
        if not steps:
            return None
        return self.context_at(
            len(steps) - 1 if self.until is None else self.contents.step_before(self.until)
        )

    def context_at(self, step: int) -> Context:
        contents, call = self.contents, self.contents.steps[step].call
        full = None if call is None else fullness([self.calls[call]])
        tree, window = Node("Context", contents.held(step)), full.window if full else None
        return Context(contents.call_number(step), tree, window, contents.is_counted)

    @cached_property
    def breaks(self) -> list[Break]:
        return [b for b in find_breaks(self.calls, self.contents) if b.call not in self.copied]

    @property
    def all_breaks(self) -> BreakGroup:
        return BreakGroup("Total", "unexplained", self.breaks)

    @cached_property
    def breaks_by_reason(self) -> list[BreakGroup]:
        """The largest first."""
        groups: dict[str, BreakGroup] = {}
        for each in self.breaks:
            group = groups.setdefault(each.reason, BreakGroup(each.reason, each.cause, []))
            group.breaks.append(each)
        return sorted(groups.values(), key=lambda group: -group.tokens)

    def called_since(self, moment: datetime) -> bool:
        return any(call.at and call.at >= moment for call in self.calls)

    @property
    def reports_cache(self) -> bool:
        return any(call.cache_read or call.cache_write for call in self.calls)

    @cached_property
    def costliest(self) -> list[Expense]:
        return expenses.costliest(self.contents.without(self.copied), _COSTLIEST)

    @cached_property
    def waste(self) -> list[Expense]:
        return expenses.waste(self.contents.without(self.copied))

    @property
    def notes(self) -> list[str]:
        if not self.total.count and not self.copied:
            return []
        notes = super().notes
        if self.copied:
            notes.append(f"Copied from another session, and counted there: {len(self.copied):,}.")
        if self.total.cost.floor and any(call.recorded_cost is None for call in self.calls):
            notes.append("Costs are at list prices, which a subscription does not pay.")
        return notes

    def to_json(self) -> Json:
        return known(
            sessionId=self.session_id,
            title=self.title,
            total=self.total.to_json(),
            copiedCalls=len(self.copied) or None,
            models=[{"model": totals.label, **totals.to_json()} for totals in self.by_model],
            subagents=[
                {"sessionId": each.id, "title": each.title, **totals.to_json()}
                for each, totals in self.by_subagent
            ],
            context=self.context and self.context.to_json(),
            cacheBreaks=[each.to_json() for each in self.breaks],
            costliest=[each.to_json() for each in self.costliest],
            waste=[each.to_json() for each in self.waste],
        )

    def csv_rows(self) -> Iterator[Json]:
        """One row a call. Those of the sub-agents come last."""
        breaks = {each.call: each for each in self.breaks}
        for number, call in self._own:
            yield _call_json(self.session_id, number, call, breaks.get(number))
        for each in self.subagents:
            yield from (_call_json(each.id, *numbered) for numbered in enumerate(each.calls))


def _call_json(session_id: str, number: int, call: Call, broke: Break | None = None) -> Json:
    usage = call.usage
    return known(
        call=number + 1,
        sessionId=session_id,
        at=call.at and call.at.isoformat(),
        model=call.model,
        purpose=call.purpose,
        position=call.position,
        **usage.to_json(),
        evaluatedTokens=usage.evaluated,
        cacheWrite1hTokens=call.cache_write_1h,
        cacheBreak=broke and broke.cause,
        cacheBreakTokens=broke and broke.tokens,
        cacheBreakCostUsd=broke and broke.extra_usd,
    )
