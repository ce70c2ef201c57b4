"""A session's report in the terminal."""

from collections.abc import Sequence

from rich.table import Column
from rich.text import Text

from explorer.common.figures import number, percent, rough_dollars
from explorer.common.scores import Scores
from explorer.console.output import Output, figures, one_line, plain
from explorer.usage.expenses import Expense
from explorer.usage.items import path_end
from explorer.usage.replay import Outlook, Replay
from explorer.usage.session_report import Context, SessionReport
from explorer.usage.summary import sentences

_BAR = 24
_SHOWN = 5


def print_report(out: Output, report: SessionReport) -> None:
    out.text(one_line(report.title) or "Untitled", "bold")
    out.text("\n".join(["", *sentences(report)]))
    if report.context:
        _context(out, report.context)
    _expenses(out, "Costliest items: size × the calls that carried it", report.costliest[:_SHOWN])
    _expenses(out, "Waste", report.waste[:_SHOWN])
    if report.breaks:
        out.text("\nCache breaks", "bold")
        rows = (
            (g.reason, number(len(g.breaks)), number(g.tokens), rough_dollars(g.extra.exact))
            for g in report.breaks_by_reason
        )
        out.table(["Cause", *figures("Breaks", "Read again", "Extra cost")], rows)
    if report.total.count:
        out.figure_table(report.total.headings, report.table_rows())
    if report.notes:
        out.text("\n".join(["", *report.notes]))


def print_estimates(out: Output, outlook: Outlook | None, replay: Replay | None) -> None:
    out.text("\nCompacting (estimates)", "bold")
    if outlook:
        out.text(outlook.text)
    if replay:
        out.text(replay.text)
        if replay.scorecard:
            out.text("That supposes the same work was done with what the last of them kept.")
            out.text("\n".join(Scores.of(replay.scorecard).lines()))


def _context(out: Output, context: Context) -> None:
    tree = context.tree
    window = f" of {context.window:,}" if context.window else ""
    size = f"{tree.tokens:,}{window}" if context.is_counted else f"about {tree.tokens:,}"
    out.text(f"\nThe context at call {context.call:,}: {size} tokens", "bold")
    rows: list[list[str | Text]] = []
    for part in tree.children:
        share = part.tokens / tree.tokens
        bar = Text("▆" * round(_BAR * share), "blue")
        rows.append([part.label, number(part.tokens), percent(share), bar])
        if part.part in ("tools", "results", "arguments") and len(part.children) > 1:
            inner = (each for each in part.children[:_SHOWN] if each.tokens >= tree.tokens / 50)
            rows += [[f"  {one_line(e.label, 32)}", number(e.tokens), "", ""] for e in inner]
    out.table(["Part", *figures("Tokens", "Share"), ""], rows)


def _expenses(out: Output, heading: str, expenses: Sequence[Expense]) -> None:
    if not expenses:
        return
    out.text(f"\n{heading}", "bold")
    columns = [Column("Item", overflow="fold"), *figures("Size", "Carried", "Est. cost")]
    shown = len(columns) if any(each.usd for each in expenses) else -1
    out.table(columns[:shown], (_cells(each)[:shown] for each in expenses))


def _cells(expense: Expense) -> list[str | Text]:
    name = plain(one_line(path_end(expense.name, 60), 60))
    if expense.detail:
        name += plain(f"\n  {one_line(expense.detail)}", "dim")
    return [name, number(expense.tokens), number(expense.carried), rough_dollars(expense.usd)]
