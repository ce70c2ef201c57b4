"""A fork is another run that remembers where it came from."""

from django.db import transaction

from explorer.runs import spans
from explorer.runs.models import Run
from explorer.runs.store.contexts import resolve
from explorer.runs.store.runs import create_run, create_seeded_run, get_run, get_turn
from explorer.runs.store.setups import Setup


@transaction.atomic
def carry_over(run_id: str, setup: Setup) -> Run:
    """A run with other settings that starts from this one's live context."""
    source = get_run(run_id)
    return _fork(source, source.context, setup, source.get_absolute_url())


@transaction.atomic
def start_beside(run_id: str, setup: Setup) -> Run:
    """An empty run with other settings, which can still offer to carry this one over."""
    source, run = get_run(run_id), create_run(setup)
    if source.lineage:
        url = source.get_absolute_url()
        run.origin = {"kind": "settings", "label": str(source), "url": url, "run": source.id}
        run.commit()
    return run


@transaction.atomic
def fork_before(run_id: str, index: int) -> Run:
    """A run that starts from the context in which this turn was asked."""
    turn = get_turn(run_id, index)
    before = spans.pack(p for p in spans.unpack(turn.context) if p not in turn.positions)
    return _fork(turn.run, before, Setup.of(turn.run), turn.get_absolute_url())


def _fork(source: Run, context: spans.Spans, setup: Setup, url: str) -> Run:
    origin = {"kind": "fork", "label": str(source), "url": url}
    messages = resolve(source, context).messages
    run = create_seeded_run(setup, messages, title=source.title, origin=origin)
    run.pinned_facts = source.pinned_facts
    pinned = {(message.role, message.text) for message in messages if message.pinned}
    seed = resolve(run, run.context)
    run.pinned_positions = [
        position
        for position, message in zip(seed.positions, seed.messages, strict=True)
        if (message.role, message.text) in pinned
    ]
    run.commit()
    return run
