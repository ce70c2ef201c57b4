"""The charts of a session's context and money."""

from collections.abc import Callable, Sequence
from heapq import nlargest

from explorer.common.figures import number, percent, rough_dollars
from explorer.usage.breaks import Break
from explorer.usage.contents import Contents
from explorer.usage.items import LABELS, PartId
from explorer.usage.session_report import Context, SessionReport
from explorer.usage.totals import Totals
from explorer.web.charts import Bar, BarChart, LineChart, Mark, Segment, Series, Tone

TONES: dict[PartId, Tone] = {
    "unrecorded": "grey",
    "system": "slate",
    "tools": "teal",
    "instructions": "sky",
    "notices": "brown",
    "summary": "orange",
    "prompts": "blue",
    "images": "lime",
    "answers": "violet",
    "reasoning": "pink",
    "arguments": "yellow",
    "results": "green",
}
MOST_POINTS = 240

_MOST_MARKS = 120
_SPENDING: dict[str, tuple[Tone, str]] = {
    "cached": ("green", "Cache reads"),
    "uncached": ("violet", "New input"),
    "breaks": ("red", "Cache breaks"),
    "output": ("blue", "Output"),
    "subagents": ("teal", "Sub-agents"),
    "unsplit": ("grey", "Not split"),
}


def growth_chart(
    contents: Contents,
    url_of: Callable[[int], str],
    breaks: Sequence[Break] = (),
    shown: Context | None = None,
) -> LineChart:
    """The context over the calls. `url_of` takes a call's number."""
    steps = drawn_steps(contents)
    columns = [(contents.call_number(step), contents.parts(step)) for step in steps]
    columns.insert(0, (0, columns[0][1]))  # so that a single call has a width
    series = [
        Series(label, [(x, parts[part]) for x, parts in columns], TONES[part])
        for part, label in LABELS.items()
        if any(parts[part] for _, parts in columns)
    ]
    is_earlier = shown and shown.call < columns[-1][0]
    return LineChart(
        "The context at each call, by part",
        series,
        [*_break_marks(contents, breaks), *_compaction_marks(contents)],
        x_name="Call",
        url_of=url_of,
        stacked=True,
        cursor=shown.call if shown and is_earlier else None,
        limit=(shown.window, "Window") if shown and shown.window else None,
    )


def spending_bar(report: SessionReport) -> BarChart | None:
    spent = report.spending
    segments = [
        Segment(spent[key], tone, f"{name} {rough_dollars(spent[key])}")
        for key, (tone, name) in _SPENDING.items()
        if key in spent
    ]
    return _strip("What the cost paid for", segments) if segments else None


def fullness_bar(context: Context) -> BarChart:
    segments = [
        Segment(part.tokens, TONES[part.part], "", f"{part.label}, {number(part.tokens)} tokens")
        for part in context.tree.children
    ]
    free = Segment(max((context.window or 0) - context.tree.tokens, 0), "faint", "", "Free")
    return _strip("The parts of the context", [*segments, free])


def hit_bar(total: Totals) -> BarChart | None:
    if not total.hit_rate:
        return None
    hits = Segment(total.cached.floor, "green", f"{percent(total.hit_rate)} of input was cached")
    return _strip("The cached share of all input", [hits, Segment(total.evaluated.floor, "faint")])


def _strip(title: str, segments: Sequence[Segment]) -> BarChart:
    return BarChart(title, [Bar("", segments)])


def drawn_steps(contents: Contents) -> list[int]:
    """Of a long session, each stretch's largest, and both sides of the compactions."""
    steps = contents.steps
    stride = -(-len(steps) // MOST_POINTS)
    stretches = (range(len(steps))[at : at + stride] for at in range(0, len(steps), stride))
    peaks = {max(stretch, key=lambda step: steps[step].tokens) for stretch in stretches}
    cuts = _compactions(contents)
    return sorted({0, len(steps) - 1, *peaks, *cuts, *(step - 1 for step in cuts)})


def _compactions(contents: Contents) -> list[int]:
    return [n for n, step in enumerate(contents.steps) if n and step.after_compaction][
        -_MOST_MARKS:
    ]


def _compaction_marks(contents: Contents) -> list[Mark]:
    marks = []
    for step in _compactions(contents):
        before, after = contents.steps[step - 1].tokens, contents.steps[step].tokens
        text = f"Compacted by the tool: {before:,} → {after:,} tokens"
        marks.append(
            Mark(contents.call_number(step - 1), before, "Compaction", text, is_ruled=True)
        )
    return marks


def _break_marks(contents: Contents, breaks: Sequence[Break]) -> list[Mark]:
    marks = []
    for each in nlargest(_MOST_MARKS, breaks, key=lambda each: each.tokens):
        step = contents.step_of_call(each.call + 1)
        text = f"Cache break at call {each.call + 1:,}: {each.reason}\n{each.tokens:,} tokens"
        text += f", {rough_dollars(each.extra_usd)} extra" if each.extra_usd else ""
        height = contents.steps[step].tokens
        marks.append(Mark(contents.call_number(step), height, "Cache break", text, "red"))
    return marks
