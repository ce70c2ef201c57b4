"""`sessions digest build` and `sessions index`"""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf
from typing import TYPE_CHECKING

from compaction import Usage, get_strategy
from compaction.context.text import count
from explorer.common.errors import Interrupted, Refusal
from explorer.common.figures import number, total_cost
from explorer.console.command import model_loop
from explorer.console.output import one_line
from explorer.digests.readers import open_reader
from explorer.explorations.lookup import resolve, short_id
from explorer.explorations.models import SessionQuerySet
from explorer.management.sessions.subcommand import (
    Invocation,
    add_filters,
    add_model,
    filtered,
    positive,
)

if TYPE_CHECKING:
    from explorer.digests.builds import Build, Item

_INTERRUPTED = "Interrupted. Run it again to carry on."


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", metavar="ID", help="only these sessions (default: all but sub-agents)")
    add_filters(parser)
    add_model(parser)
    add("--force", action="store_true", help="redo the sessions that have not changed too")
    add("--limit", type=positive, help="only the newest LIMIT of those that are due")
    add("--budget", type=positive, metavar="TOKENS", help="how much of a session a call may hold")
    add("--dry-run", action="store_true", help="give the estimate, and send nothing")
    add("-y", "--yes", action="store_true", help="agree to the cost and to sending the text")
    add("--max-cost", type=_amount, metavar="USD", help="agree, but only up to this much")
    add("-v", "--verbose", action="store_true", help="show each summary and what it took")


def add_build_arguments(parser: ArgumentParser) -> None:
    add_arguments(parser)
    parser.add_argument("--strategy", type=_strategy_id, help="how to compact a long session")


def _strategy_id(text: str) -> str:
    """Checked only when it is given, since listing the strategies imports them all."""
    try:
        return get_strategy(text).id
    except ValueError as error:
        raise ArgumentTypeError(error) from None


def run(call: Invocation, *, complete: bool) -> None:
    # These bring in pydantic, which the other subcommands start faster without.
    from explorer.digests.builds import Build
    from explorer.digests.pipeline import Recipe

    options, sessions = call.options, _chosen(call)
    with model_loop() as loop:
        model = loop.run(open_reader(options.model))
        strategy = options.strategy if complete else None
        recipe = loop.run(
            Recipe.for_model(
                model, complete=complete, strategy=strategy or "", budget=options.budget
            )
        )
        build = loop.run(
            Build.plan(sessions, model, recipe, force=options.force, limit=options.limit)
        )
        build.purse.limit = options.max_cost
        if build.items:
            _ask(call, build)
        if build.items and not options.dry_run:
            with _progress(call, build) as on_change:
                try:
                    loop.run(build.run(on_change))
                except KeyboardInterrupt:
                    build.stopped = _INTERRUPTED
    _report(call, build)


def _amount(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (amount := float(text.removeprefix("$"))) < inf:
            return amount
    raise ArgumentTypeError(f"{text!r} is not an amount of US dollars, such as 0.50")


def _chosen(call: Invocation) -> SessionQuerySet:
    if not call.options.ids:
        return filtered(call.options).top_level()
    named = [resolve(name) for name in call.options.ids]
    return filtered(call.options).filter(pk__in=[session.pk for session in named])


def _ask(call: Invocation, build: "Build") -> None:
    options, limited = call.options, call.options.max_cost is not None
    remedy = "Add --yes to agree, or --max-cost USD to set a limit."
    call.out.ask(build.consent, agreed=options.yes or limited or options.dry_run, remedy=remedy)
    if limited and build.estimate.cost is None and not options.dry_run:
        raise Refusal(
            f"The price of {build.model.ref} is unknown, so --max-cost cannot be kept to. "
            "Use --yes with --limit instead."
        )


@contextmanager
def _progress(call: Invocation, build: "Build") -> Iterator[Callable[["Item"], None]]:
    total, done, waiting = len(build.items), 0, ""

    def on_change(item: "Item") -> None:
        nonlocal done, waiting
        if item.digest or item.error:
            done += 1
            _tell(call, item, f"[{done}/{total}]")
        elif item.waiting and item.waiting.text != waiting:
            call.out.note(waiting := item.waiting.text)
        bar(done, total)

    with call.out.progress("Digesting" if build.recipe.complete else "Indexing") as bar:
        yield on_change


def _tell(call: Invocation, item: "Item", place: str) -> None:
    name = f"{place} {short_id(item.session)}"
    if not item.digest:
        call.out.note(f"{name} failed: {item.error}")
        return
    call.out.note(f"{name} {one_line(item.session.title, 80)}")
    if call.options.verbose:
        used = _used([Usage.from_json(item.digest.usage)], item.digest.usage["calls"])
        for line in (item.digest.summary, *item.digest.caveats, used):
            call.out.note(f"    {line}")


def _used(usages: Sequence[Usage], calls: int) -> str:
    usage = Usage.total(usages)
    cached = f" ({usage.cached:,} cached)" if usage.cached else ""
    tokens = f"{number(usage.prompt)} tokens in{cached} and {number(usage.output)} out"
    return f"{count(calls, 'call')}, {tokens}, {total_cost(usages)}."


def _report(call: Invocation, build: "Build") -> None:
    done, failed = len(build.digested), len(build.failed)
    if call.options.json:
        call.out.json(build.to_json())
    else:
        verb = "Digested" if build.recipe.complete else "Indexed"
        left = f", {build.remaining:,} left" if build.remaining else ""
        call.out.text(f"{verb} {done:,}, skipped {build.skipped:,}, failed {failed:,}{left}.")
        if build.usages:
            call.out.text(_used(build.usages, len(build.usages)), "dim")
    if build.stopped == _INTERRUPTED:
        raise Interrupted(_INTERRUPTED)
    if failed and not done:
        raise Refusal(build.stopped or "Every session that was tried failed.")
    if build.stopped:
        call.out.note(build.stopped)
