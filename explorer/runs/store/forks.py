"""A fork is another run that remembers where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from compaction import Message, user
from compaction.context.bridges import bridge
from compaction.edits import with_earlier
from explorer.runs import spans
from explorer.runs.models import Run, Turn
from explorer.runs.store.contexts import resolve
from explorer.runs.store.pins import absent_steps
from explorer.runs.store.runs import create_run, create_seeded_run, get_run, get_turn
from explorer.runs.store.setups import Setup


@dataclass(frozen=True, slots=True)
class CarryOffer:
    """What a run that began beside another can still do about that one's conversation."""

    source: Run | None
    carried: Run | None
    """The run that has carried it over already."""
    question: str
    """To ask after it. Empty once the offer has lapsed."""


def carry_offer(run: Run) -> CarryOffer:
    """The offer, which is open while the run has one question, however often retried."""
    source = _left_behind(run)
    carried = Run.objects.filter(origin__insteadOf=run.id).first()
    questions = run.turns.order_by().values_list("question", flat=True).distinct()[:2]
    is_open = source and not carried and len(questions) == 1
    return CarryOffer(source, carried, questions[0] if is_open else "")


@transaction.atomic
def carry_instead(run: Run, source: Run, question: str) -> Run:
    """Take up a run's `carry_offer`, in a new run with its settings."""
    carried = carry_over(source.id, Setup.of(run), question)
    carried.origin["insteadOf"] = run.id
    carried.commit("origin")
    return carried


@transaction.atomic
def carry_over(run_id: str, setup: Setup, question: str = "") -> Run:
    """A run with other settings that starts from this one's conversation, to be asked `question`.

    That is its live context, its pinned messages, and what the user has said since to no avail.
    """
    run = get_run(run_id)
    source = conversation_of(run)
    messages = list(_with_pins(source, source.context, source.next_position))
    for text in _unanswered(run, question):
        messages += [user(text), bridge(user(text), "fork")]
    return _fork(source, messages, setup, source.get_absolute_url())


@transaction.atomic
def start_beside(run_id: str, setup: Setup, question: str = "") -> Run:
    """An empty run with other settings, which can still offer to carry this one over."""
    source, run = get_run(run_id), create_run(setup)
    if conversation_of(source).lineage or _unanswered(source, question):
        url = source.get_absolute_url()
        run.origin = {"kind": "settings", "label": str(source), "url": url, "run": source.id}
        run.commit()
    return run


@transaction.atomic
def fork_before(run_id: str, index: int) -> Run:
    """A run that starts from the context in which this turn was asked."""
    turn = get_turn(run_id, index)
    before = spans.pack(p for p in spans.unpack(turn.context) if p not in turn.positions)
    messages = _with_pins(turn.run, before, turn.position or turn.run.next_position)
    return _fork(turn.run, messages, Setup.of(turn.run), turn.get_absolute_url())


def conversation_of(run: Run) -> Run:
    """The run itself, or the one that it left behind if it never got an answer of its own."""
    return _line(run)[0]


def _line(run: Run) -> list[Run]:
    """The run, after those that it left behind since the last one that had an answer."""
    line = [run]
    while not line[0].lineage and (earlier := _left_behind(line[0])) and earlier not in line:
        line.insert(0, earlier)
    return line


def _left_behind(run: Run) -> Run | None:
    is_beside = run.origin.get("kind") == "settings"
    return Run.objects.filter(id=run.origin.get("run")).first() if is_beside else None


def _unanswered(run: Run, question: str) -> list[str]:
    """The other questions that have failed since the last answer, unless for their size."""
    failed: list[str] = []
    for each in _line(run):
        since = each.turns.filter(index__gte=each.lineage[-1][1] if each.lineage else 0)
        since = since.filter(status=Turn.Status.FAILED).exclude(error_kind="overflow")
        failed += since.values_list("question", flat=True)
    return [text for text in dict.fromkeys(failed) if text != question]


def _with_pins(run: Run, context: spans.Spans, before: int) -> tuple[Message, ...]:
    return with_earlier(resolve(run, context).messages, absent_steps(run, context, before).messages)


def _fork(source: Run, messages: Sequence[Message], setup: Setup, url: str) -> Run:
    origin = {"kind": "fork", "label": str(source), "url": url}
    run = create_seeded_run(setup, messages, title=source.title, origin=origin)
    run.pinned_facts = source.pinned_facts
    run.commit()
    return run
