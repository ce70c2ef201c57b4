"""The one call: run a strategy, then measure what came of it."""

import dis
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from functools import cache
from types import CodeType, CoroutineType
from typing import Any

from compaction.context.messages import Message
from compaction.context.model import Model, ToolSpec
from compaction.context.sizes import Sizer
from compaction.context.usage import Usage
from compaction.context.validity import Sourced, mend, problems
from compaction.conversation import Conversation
from compaction.formats.registry import Format
from compaction.job import Job, Plan
from compaction.options import Options
from compaction.registry import get_strategy
from compaction.result import Compaction, CompactionError, Fate
from compaction.scorecard import score


async def compact(
    messages: Sequence[Any],
    strategy: str,
    *,
    model: Model | None = None,
    options: Options = Options(),  # noqa: B008 (frozen)
    tools: Sequence[ToolSpec] = (),
    sizer: Sizer = Sizer(),  # noqa: B008 (frozen)
    format: Format | None = None,
) -> Compaction:
    """A smaller context to continue from. `tools` are the ones that the conversation is sent with.

    `messages` are Message values, or a provider's own list, of dicts or its SDK's objects. The
    result's `native` is in that format, which is told from the list unless `format` names it.

    Raises ValueError for an unknown strategy or an unreadable list, CompactionError when nothing
    usable comes out, and the model's own ModelError.
    """
    import asyncio  # Late, as everywhere in this package: it is a third of the time to import it.

    chosen = get_strategy(strategy)
    if chosen.uses_model and model is None:
        raise CompactionError(f"{strategy} needs a model. Name one, or use ledger, which has none.")

    messages = Conversation.of(messages, format)
    options = replace(options, checkpoint=messages.position(options.checkpoint))
    arguments = (messages, strategy, options, model, tools, sizer)
    # A thread would let a rebuilt call overtake a warm one in a fan-out, and evict its prefix.
    job, sourced = (
        _job(*arguments) if chosen.uses_model else await asyncio.to_thread(_job, *arguments)
    )
    plan = await _off_the_loop(chosen.plan(job)) if job.open else Plan()
    return await asyncio.to_thread(_measure, job, plan, sourced, messages)


async def _off_the_loop(plan: Awaitable[Plan]) -> Plan:
    """A plan with no `await` would stall every other task, so it runs in a thread.

    One that awaits stays on the caller's loop, to which its model, locks or clients may belong.
    """
    import asyncio

    if isinstance(plan, CoroutineType) and not _awaits(plan.cr_code):
        return await asyncio.shield(asyncio.to_thread(asyncio.run, plan))
    return await plan


@cache
def _awaits(code: CodeType) -> bool:
    return any(step.opname == "YIELD_VALUE" for step in dis.get_instructions(code))


def _job(
    messages: Sequence[Message],
    strategy: str,
    options: Options,
    model: Model | None,
    tools: Sequence[ToolSpec],
    sizer: Sizer,
) -> tuple[Job, list[Sourced]]:
    faults = problems(messages)
    sourced: list[Sourced] = mend(messages) if faults else list(enumerate(messages))
    if options.checkpoint:
        options = replace(options, checkpoint=_position(sourced, options.checkpoint))
    job = Job([message for _, message in sourced], strategy, options, model, tools, sizer)
    if faults:
        job.notes.append(f"The conversation was repaired first. {faults[0]}")
    return job, sourced


def _measure(
    job: Job, plan: Plan, sourced: Sequence[Sourced], messages: Conversation
) -> Compaction:
    result = job.assemble(plan)
    fates = _fates(job, plan, sourced, messages)
    before, after = job.sizer.total(messages), job.sizer.total(result)
    is_mended = any(source != index for index, (source, _) in enumerate(sourced))
    scorecard = score(messages, result, None if is_mended else job.state)
    return Compaction(
        messages=result,
        text=plan.text or plan.stand_in or _describe(fates),
        tokens_before=before,
        tokens_after=after,
        notes=(*dict.fromkeys(job.notes), *_size_notes(job, fates, before, after)),
        records=plan.records,
        fates=messages.fates(fates),
        native=messages.native(result),
        usage=Usage.total(job.usages),
        literals_kept=scorecard.literals.share,
        scorecard=scorecard,
    )


def _position(sourced: Sequence[Sourced], index: int) -> int:
    """Where an index of the input falls once the input is mended."""
    earlier = [
        at for at, (source, _) in enumerate(sourced) if source is not None and source < index
    ]
    return earlier[-1] + 1 if earlier else 0


def _fates(
    job: Job, plan: Plan, sourced: Sequence[Sourced], messages: Sequence[Message]
) -> tuple[Fate, ...]:
    retold = set(plan.summarised)
    changed: dict[int, Fate] = {index: "masked" for index in job.open if index in plan.masked}
    for index in job.gone(plan):
        changed[index] = "summarised" if index in retold else "dropped"
    fates: list[Fate] = ["kept" if message.role == "system" else "dropped" for message in messages]
    for index, (source, _) in enumerate(sourced):
        if source is not None:
            fates[source] = changed.get(index, "kept")
    return tuple(fates)


def _describe(fates: Sequence[Fate]) -> str:
    kept = fates.count("kept")
    return (
        "Every message stays." if kept == len(fates) else f"{kept} of {len(fates)} messages stay."
    )


def _size_notes(job: Job, fates: Sequence[Fate], before: int, after: int) -> list[str]:
    notes = []
    if not job.open:
        notes.append("Nothing to compact: every message is one that must stay.")
    elif after >= before and all(fate == "kept" for fate in fates):
        notes.append("Nothing was removed, so it is no smaller.")
    elif after >= before:
        notes.append(f"No smaller than what it replaces: {after:,} tokens against {before:,}.")

    budget = job.options.budget
    if budget is None:
        return notes
    fixed = job.sizer.total(job.assemble(Plan()))
    if job.open and after == fixed:
        notes.append(f"A budget of {budget:,} tokens leaves no room for any of the conversation.")
    if after > budget:
        cause = (
            "the system prompt, the tools, the pins and the messages that must stay take"
            f" {fixed:,} alone"
            if fixed > budget
            else f"{fixed:,} must stay, and {job.origin} needed {after - fixed:,} more"
        )
        notes.append(f"Over the budget of {budget:,} tokens by {after - budget:,}: {cause}.")
    return notes
