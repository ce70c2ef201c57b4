"""Cuts in tool traffic, and the Plan that makes them while all that was said stays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from compaction.context.messages import Message
from compaction.context.text import count
from compaction.job import Job, Plan


@dataclass(frozen=True, slots=True)
class Cut:
    index: int
    message: Message | None
    """What stands there instead. With `None` the calls and their results go, and the text stays."""


def plan_with(job: Job, cuts: Iterable[Cut], *, marked: bool = True) -> Plan:
    """The text of a step that goes joins the assistant's next message, so that roles alternate."""
    cuts = list(cuts)
    removed = {cut.index for cut in cuts if cut.message is None}
    masked = {cut.index: cut.message for cut in cuts if cut.message}
    is_open = set(job.open)
    keep: list[int] = []
    run: list[Message] = []
    calls_removed = 0
    for index in job.open:
        message = job.messages[index]
        if message.role == "tool":
            if keep[-1:] != [index - 1]:
                masked.pop(index, None)
            else:
                keep.append(index)
            continue
        if index in removed:
            run.append(message)
            masked.pop(index, None)
            following = index + len(message.tool_calls) + 1
            if following in is_open and job.messages[following].role == "assistant":
                continue
        if run:
            calls = sum(len(step.tool_calls) for step in run)
            calls_removed += calls
            texts = [step.text for step in run] + [
                f"[{count(calls, 'tool call')} removed]"
            ] * marked
            last = masked.get(index, message)
            if index in removed:
                last = replace(last, text="", tool_calls=(), reasoning="", replay="")
            text = "\n\n".join(filter(str.strip, [*texts, last.text]))
            run = []
            if not text and not last.tool_calls:
                continue
            masked[index] = replace(last, text=text)
        if index not in removed:
            keep.append(index)
    return Plan(keep=keep, masked=masked, text=_describe(job, masked, calls_removed))


def _describe(job: Job, masked: dict[int, Message], calls_removed: int) -> str:
    total = sum(job.messages[index].role == "tool" for index in job.open)
    if not total and not masked:
        return "There is no tool output to mask."
    results = sum(message.role == "tool" for message in masked.values())
    shortened = sum(
        new is not old
        for index, message in masked.items()
        for new, old in zip(message.tool_calls, job.messages[index].tool_calls, strict=False)
    )
    sentences = [f"Masks {results:,} of {count(total, 'tool result')}."]
    if shortened:
        sentences.append(f"Shortens the arguments of {count(shortened, 'call')}.")
    gone = f"Removes {count(calls_removed, 'call')}, results included."
    return " ".join([*sentences, gone if calls_removed else "Every call stays."])
