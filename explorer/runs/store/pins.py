"""Pinning the messages and facts that every baseline of a run must keep word for word."""

from django.db import transaction

from compaction.pins import HEADING, unpinned
from explorer.common.errors import Refusal, TooLarge
from explorer.runs import spans
from explorer.runs.models import Run
from explorer.runs.store.contexts import Context, history, resolve
from explorer.runs.store.runs import get_run

FACT_LENGTH = 2000
MOST_FACTS = 500


def absent_steps(run: Run, context: spans.Spans, before: int) -> Context:
    """The pinned messages that this context lacks, each with the rest of its tool step.

    A baseline dropped them before they were pinned. Lists of facts are written anew instead.
    """
    absent = [p for p in run.pinned_positions if p < before and not spans.contains(context, p)]
    messages = history(run) if absent else []
    steps: set[int] = set()
    for position in absent:
        if not messages[position].text.startswith(HEADING):
            start = next(p for p in range(position, 0, -1) if messages[p].role != "tool")
            steps.update(range(start, start + 1 + len(messages[start].tool_calls)))
    return resolve(run, spans.pack(sorted(steps))) if steps else Context((), ())


@transaction.atomic
def pin_message(run_id: str, position: int, *, pinned: bool) -> None:
    run = get_run(run_id)
    if not 0 < position < run.next_position:
        raise Refusal("This run has no such message. Reload the page.")
    others = set(run.pinned_positions) - {position}
    run.pinned_positions = sorted(others | {position} if pinned else others)
    run.commit("pinned_positions")


@transaction.atomic
def pin_fact(run_id: str, text: str) -> None:
    run = get_run(run_id)
    run.pinned_facts = with_fact(run.pinned_facts, text)
    run.commit("pinned_facts")


def with_fact(facts: list[str], text: str) -> list[str]:
    if not (fact := " ".join(text.strip().splitlines())):
        raise Refusal("Type a fact first.")
    if len(fact) > FACT_LENGTH:
        raise TooLarge(f"A fact can be {FACT_LENGTH:,} characters long. Pin its message instead.")
    if len(facts := list(dict.fromkeys([*facts, fact]))) > MOST_FACTS:
        raise TooLarge(f"There can be {MOST_FACTS} pinned facts at most. Unpin some first.")
    return facts


@transaction.atomic
def unpin_fact(run_id: str, fact: str) -> None:
    """Unpin a fact and the message that lists it, so the next baseline lists only the others."""
    run = get_run(run_id)
    messages = history(run)
    run.pinned_facts = [other for other in run.pinned_facts if other != fact]
    run.pinned_positions = [p for p in run.pinned_positions if unpinned([messages[p]], [fact])]
    run.commit("pinned_facts", "pinned_positions")
