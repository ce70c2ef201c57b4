"""All the talk, with as little of the tool traffic taken out as the budget demands."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from compaction.context.messages import INJECTED, Message
from compaction.context.sizes import estimate_message
from compaction.cuts import Cut, plan_with
from compaction.job import Job, Plan
from compaction.state import placeholders
from compaction.state.actions import REMOVED, Action, actions_in, first_text
from compaction.state.tool_names import PATH_KEYS
from compaction.strategy import Strategy

_NEWEST_STEPS = 2
_NEVER_MASKED = ("todos", "new task", "task update", "ask")
"""These are small, and are the plan of the work or the user's own words."""


async def plan(job: Job) -> Plan:
    actions = actions_in(job.messages, job.open)
    precious = _precious_steps(job, actions)
    old = [action for action in actions if action.index not in precious]
    superseded = _superseded(actions)
    old.sort(key=lambda action: action.result_index not in superseded)
    masks = [*_results(job, old), *_arguments(job, old)]
    if job.options.budget is None:
        return plan_with(job, _down_to_room(job, masks))

    cuts = [*masks, *_reasoning(job, masks, precious), *_notices(job), *_steps(old)]
    if job.fits(plan_with(job, cuts)):
        return plan_with(job, _fewest(job, [], cuts))

    last_resort = [action for action in actions if action.index in precious]
    talk = plan_with(job, [*cuts, *_steps(last_resort)], marked=False)
    if (free := job.spare(talk)) < 0:
        job.notes.append("Masking removes only tool traffic, and the talk alone does not fit.")
        return plan_with(job, cuts)
    last_cuts = [*_results(job, last_resort), *_arguments(job, last_resort)]
    last_cuts.sort(key=lambda cut: job.sizes[cut.index] <= free)
    # Whatever has to go even when all else has gone goes first, so that less of the rest need.
    forced = _fewest(job, cuts, [*last_cuts, *_steps(last_resort)])
    chosen = plan_with(job, [*forced, *_fewest(job, forced, cuts)])
    return chosen if job.fits(chosen) else talk


def _fewest(job: Job, made: Sequence[Cut], cuts: Sequence[Cut]) -> Sequence[Cut]:
    """The shortest run of `cuts` that, beside those `made`, meets the budget."""

    def fits(number: int) -> bool:
        return job.fits(plan_with(job, [*made, *cuts[:number]]))

    return cuts[: bisect_left(range(len(cuts)), True, key=fits)]


def _down_to_room(job: Job, cuts: Sequence[Cut]) -> Sequence[Cut]:
    """With no budget the room is for tool traffic alone, or the talk would crowd it all out."""
    room = job.room
    for number, cut in reversed(list(enumerate(cuts, 1))):
        room -= job.sizes[cut.index] - (estimate_message(cut.message) if cut.message else 0)
        if room < 0:
            return cuts[:number]
    return ()


def _precious_steps(job: Job, actions: Sequence[Action]) -> set[int]:
    """The newest, the failures that still stand, the plan and the open todos."""
    state = job.state
    steps = {*sorted({action.index for action in actions})[-_NEWEST_STEPS:]}
    steps |= {c.index for c in (*state.checks, *state.effects) if c.ending == "failed"}
    steps |= {file.index for file in state.files if file.last_edit == "failed"}
    steps |= {a.last_poll.index for a in actions if a.last_poll and a.index in steps}
    return steps | {item.index for item in (*state.todos, state.plan) if item}


def _superseded(actions: Sequence[Action]) -> set[int | None]:
    """Results that a later call repeats or outdates."""
    found = set()
    later: set[object] = set()
    for action in reversed(actions):
        asked = action.script.text if action.script else (action.call.name, action.call.arguments)
        path = first_text(action.input, PATH_KEYS) if action.kind == "read" else None
        if later & {("asked", asked), ("output", action.text), ("outdated", path)}:
            found.add(action.result_index)
        if action.ending != "ok" and action.kind != "run":
            continue
        later.add(("output", action.text))
        if action.kind != "poll":
            later.add(("asked", asked))
        later.update(("outdated", changed) for changed in action.changes)
        if path and len(action.input) == 1:  # The whole file was read.
            later.add(("outdated", path))
    return found


def _results(job: Job, actions: Iterable[Action]) -> Iterator[Cut]:
    for action in actions:
        result, index = action.result, action.result_index
        if result and index and action.kind not in _NEVER_MASKED and not _is_masked(result):
            text = placeholders.for_result(action, result)
            yield from _if_smaller(job, index, replace(result, text=text, origin=job.origin))


def _arguments(job: Job, actions: Iterable[Action]) -> Iterator[Cut]:
    for index in sorted({action.index for action in actions if action.kind not in _NEVER_MASKED}):
        message = job.messages[index]
        calls = tuple(map(placeholders.without_bulk, message.tool_calls))
        yield from _if_smaller(job, index, replace(message, tool_calls=calls, origin=job.origin))


def _reasoning(job: Job, masks: Iterable[Cut], precious: set[int]) -> Iterator[Cut]:
    """Cuts of the thinking in finished turns. A provider wants the current turn's back."""
    masked = {cut.index: cut.message for cut in masks}
    turn = max((index for index in job.open if job.messages[index].role == "user"), default=0)
    for index in job.open:
        message = masked.get(index) or job.messages[index]
        if index < turn and index not in precious and (message.reasoning or message.replay):
            yield Cut(index, replace(message, reasoning="", replay=""))


def _notices(job: Job) -> Iterator[Cut]:
    for index in job.open:
        message = job.messages[index]
        if message.origin == INJECTED and not _is_masked(message):
            text = placeholders.for_notice(message)
            yield from _if_smaller(job, index, replace(message, text=text))


def _steps(actions: Sequence[Action]) -> list[Cut]:
    """Those that changed something go last, or the agent might do it again."""
    lasting = {a.index for a in actions if a.changes or (a.script and a.script.effects)}
    indexes = sorted({a.index for a in actions}, key=lambda index: (index in lasting, index))
    return [Cut(index, None) for index in indexes]


def _is_masked(message: Message) -> bool:
    return message.text.startswith(REMOVED)


def _if_smaller(job: Job, index: int, message: Message) -> Iterator[Cut]:
    if estimate_message(message) < job.sizes[index]:
        yield Cut(index, message)


STRATEGY = Strategy(
    "mask-tool-output",
    "Mask tool output",
    "Old tool results and bulky arguments become placeholders; all that was said stays. Free.",
    plan,
)
