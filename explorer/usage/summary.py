"""Three plain sentences on a session: its money, its context and its cache."""

from compaction.context.text import count
from explorer.common.figures import amount, percent, rough_dollars
from explorer.usage.items import PartId
from explorer.usage.session_report import SessionReport

_PHRASES: dict[PartId, str] = {
    "unrecorded": "text that is not in the transcript",
    "system": "the system prompt",
    "summary": "the last compaction’s summary",
}
_REASONS = {
    "compaction": "after a compaction",
    "rewind": "after a rewind",
    "model": "on a change of model",
    "idle": "after a pause longer than its life",
    "tools": "when the tools changed",
    "system": "when the system prompt changed",
    "reasoning": "when reasoning was dropped at a new prompt",
    "unexplained": "for no recorded reason",
}


def sentences(report: SessionReport) -> list[str]:
    return list(filter(None, [money(report), fullness(report), cache(report)]))


def money(report: SessionReport) -> str:
    total, spent = report.total, report.spending
    if not total.count:
        if report.copied:
            return "All its calls were copied from another session, and are counted there."
        return "This session records no token counts, so its cost is unknown."
    calls = count(total.count, "model call")
    if not total.cost.floor:
        price = "have no known price" if total.cost.unknown_parts else "were free"
        read, wrote = amount(total.prompt.floor), amount(total.output.floor)
        return f"This session sent {read} tokens and got {wrote} back in {calls}, which {price}."
    at_least = "at least " if total.cost.unknown_parts else ""
    text = f"This session cost {at_least}{rough_dollars(total.cost.floor)} over {calls}"
    sending = sum(spent.get(key, 0) for key in ("cached", "breaks", "uncached"))
    if delegated := spent.get("subagents"):
        agents = count(len(report.by_subagent), "sub-agent")
        return f"{text}, of which {rough_dollars(delegated)} went to {agents}."
    if sending:
        return f"{text}, and {percent(sending / total.cost.floor)} of that went on sending context."
    return f"{text}."


def fullness(report: SessionReport) -> str:
    if not (context := report.context) or not context.tree.tokens:
        return ""
    tree = context.tree
    size = f"{tree.tokens:,} tokens" if context.is_counted else f"about {tree.tokens:,} tokens"
    if context.share:
        size += f" ({percent(context.share)} of the window)"
    shares = [
        (percent(part.tokens / tree.tokens), _PHRASES.get(part.part, part.label.lower()))
        for part in tree.children[:2]
    ]
    parts = " and ".join(f"{share} {name}" for share, name in shares)
    if report.until is None and report.contents.compacted_since:
        return f"Until the tool’s latest compaction, the context held {size}: {parts}."
    return f"The context {'holds' if report.until is None else 'held'} {size}: {parts}."


def cache(report: SessionReport) -> str:
    if not report.total.count:
        return ""
    if not report.reports_cache:
        return "The provider reported no use of a cache, so there are no breaks to show."
    if not report.breaks:
        return f"The cache never broke, and supplied {percent(report.total.hit_rate)} of the input."
    every, main = report.all_breaks, report.breaks_by_reason[0]
    times = {1: "once", 2: "twice"}.get(len(every.breaks), f"{len(every.breaks):,} times")
    reason, many = _REASONS[main.cause], len(main.breaks)
    if main.cause == "unexplained" and main.breaks[0].at_prompt:
        reason, many = "at a new prompt", sum(each.at_prompt for each in every.breaks)
    if many < len(every.breaks):
        reason = f"{many:,} of them {reason}"
    text = f"The cache broke {times}, {reason}, so {amount(every.tokens)} tokens were read again"
    extra = every.extra.floor
    return f"{text} for about {rough_dollars(extra)} extra." if extra else f"{text}."
