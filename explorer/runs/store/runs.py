"""Creating, finding and changing runs."""

import re
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Value

from compaction.context.json_text import encode
from compaction.context.messages import Message
from compaction.context.text import shorten
from compaction.context.validity import repair
from compaction.formats.records import to_record
from explorer.common.errors import NotFound, Outdated, Refusal
from explorer.runs import spans
from explorer.runs.models import TITLE_LENGTH, Card, Run, Turn
from explorer.runs.store import probe_sets
from explorer.runs.store.contexts import live_context
from explorer.runs.store.setups import Setup, remember
from fanout.scheduler import SCHEDULES

_CARD_REF = re.compile(r"(.+)@([0-9]{1,18})")
_EMPHASIS = re.compile(r"(?<!\w)(\*\*|`)(\S(?:.*?\S)??)\1(?!\w)")


def get_run(run_id: str) -> Run:
    # A turn reads its run five times, and composing this query took longer than running it.
    for run in Run.objects.raw("SELECT * FROM runs_run WHERE id = %s", [run_id]):
        return run
    raise NotFound("No such run. It may have been deleted.")


def find_run(text: str) -> Run:
    """The run that a user means by an id, or by the start of one."""
    text = text.strip().lower()
    found = list(Run.objects.listed().filter(id__startswith=text)[:6]) if text else []
    if len(found) == 1:
        return found[0]
    choices = "".join(f"\n  {run.id}  {run}" for run in found or Run.objects.listed()[:6])
    if found:
        raise Refusal(f"Several runs begin with {text!r}. Give more of the id:{choices}")
    newest = f"The newest are:{choices}" if choices else "There are no runs yet."
    raise NotFound(f"No run's id begins with {text!r}. {newest}")


def get_turn(run_id: str, index: int) -> Turn:
    run = get_run(run_id)
    if not 0 <= index < run.turn_count:
        raise Refusal(f"This run has no turn {index}: it has {run.turn_count}, counted from 0.")
    return run.turns.get(index=index)


def get_card(run_id: str, index: int, name: str) -> Card:
    """The card with this `ref`, or the one that stands for this probe's id."""
    cards = get_turn(run_id, index).cards
    if ref := _CARD_REF.fullmatch(name):
        if card := cards.filter(probe_id=ref[1], pk=ref[2]).first():
            return card
        raise Outdated("That result has been replaced since it was shown. Reload the page.")
    if card := cards.filter(probe_id=name, superseded=False).first():
        return card
    raise Refusal(f"Turn {index} has no probe {name!r}.")


def create_run(setup: Setup) -> Run:
    run = Run(
        answer_model=str(setup.answer_model),
        fanout_model=str(setup.fanout_model or setup.answer_model),
        system_prompt=setup.system_prompt,
        use_tools=setup.use_tools,
        thinking=setup.thinking,
        probe_set=setup.probe_set,
        probes=[probe.to_json() for probe in setup.probes],
        schedule=setup.schedule,
        compact_at=setup.compact_at,
        compact_with=setup.compact_with,
        context=[[0, 1]] if setup.system_prompt else [],
    )
    run.context_tokens = run.sizer.total(live_context(run).messages)
    run.save(force_insert=True)
    return run


def create_seeded_run(
    setup: Setup, messages: Sequence[Message], *, title: str, origin: dict[str, str]
) -> Run:
    """A run that opens on a context from elsewhere, under its own system prompt."""
    seed = repair([message for message in messages if message.role != "system"])
    # Encoded first and piece by piece: megabytes at once would hold the write lock and the GIL.
    steps = b"[%b]" % b",".join(encode(to_record(message)) for message in seed)
    with transaction.atomic():
        run = create_run(setup)
        run.origin = origin
        if seed:
            run.title, run.turn_count = as_title(title), 1
            turn = Turn(run=run, index=0, status=Turn.Status.COMPLETE, with_tools=run.use_tools)
            turn.steps = Value(steps.decode())
            turn.tokens_after = run.sizer.total([*live_context(run).messages, *seed])
            join_context(run, turn, len(seed))
            placed = zip(turn.positions, seed, strict=True)
            run.pinned_positions = [position for position, message in placed if message.pinned]
            turn.save()
        run.commit()
    return run


def join_context(run: Run, turn: Turn, length: int) -> None:
    """Give a turn's messages their positions and make them live. The caller saves both."""
    turn.position, turn.length = run.next_position, length
    run.next_position += length
    turn.context = run.context = spans.extend(run.context, turn.positions)
    turn.lineage = run.lineage = spans.extend(run.lineage, [turn.index])
    run.context_tokens = turn.tokens_after


def as_title(text: str) -> str:
    """The first line of a question or of the title probe's reply, without its decoration."""
    line = text.strip()[: 4 * TITLE_LENGTH].partition("\n")[0]
    line = _EMPHASIS.sub(r"\2", line)
    line = " ".join(line.strip("#*_`\"'“” \r").removeprefix("Title:").strip('*" ').split())
    return shorten(line, TITLE_LENGTH)


@transaction.atomic
def rename(run_id: str, title: str) -> None:
    run = get_run(run_id)
    if not title.strip():
        raise Refusal("Type a title first.")
    run.title, run.renamed = " ".join(title.split())[:TITLE_LENGTH], True
    run.commit()


@transaction.atomic
def configure(run_id: str, *, probe_set: str = "", schedule: str = "") -> None:
    """Change the settings that may change mid-run, because they do not affect the prefix."""
    run = get_run(run_id)
    if probe_set:
        run.probe_set = probe_set
        run.probes = [probe.to_json() for probe in probe_sets.named(probe_set)]
        remember(probe_set=probe_set)
    if schedule and schedule not in SCHEDULES:
        raise Refusal(f"Unknown schedule {schedule!r}: use {', '.join(SCHEDULES)}.")
    run.schedule = schedule or run.schedule
    run.commit()
