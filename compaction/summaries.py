"""Getting a summary from a model: on the warm prefix, from a rebuilt prompt, or in parts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from compaction.context.messages import system, user
from compaction.context.model import Model, ModelError, Reply, Request, complete
from compaction.context.sizes import estimate_text
from compaction.context.stand_ins import SUMMARY_HEADING
from compaction.context.text import count, head, parts
from compaction.context.usage import Usage
from compaction.formats.plain_text import transcript
from compaction.job import Job, Plan, is_request
from compaction.questions import ask_about
from compaction.result import CompactionError

_ROLE = "You write short, exact notes on conversations. You never answer or continue them."
# Without the opening words and the two bans, a small model copies the dialogue until it is cut off.
_THROUGH_LINE = (
    "Summarise the conversation above in under {words} words, with no code and no dialogue. Give"
    " the through-line first, then list the key facts with exact names, numbers and paths. Begin"
    ' with "The user".'
)
_AGENT_WORK = (
    "Write notes for the agent who takes over the work above, in under {words} words, with no code"
    " and no dialogue. Say what was decided and why, what was tried and failed, and what the next"
    ' step is. {rest} Call nothing done unless a result above shows it. Begin with "The user".'
)
_STATE_IS_LISTED = "Requests, rules, todos, changed files and commands are listed elsewhere."
_STATE_IS_WANTED = (
    "Then give the user's standing rules in their own words, the open todos, the changed files,"
    " and what was committed, pushed or published."
)
_SHORTEST, _LONGEST, _LONGEST_IN_BUDGET = 60, 1500, 4000
_IN_PARTS = "Summarised in"
_SMALLEST_PART = 128
_PART_SHARE = 0.7
"""Of the free window. Code and logs take more tokens than the estimate says."""


@dataclass(frozen=True, slots=True)
class Brief:
    """What to ask for, and how large an answer is wanted."""

    question: str
    size: int
    schema: Mapping[str, Any] | None = None

    @property
    def cap(self) -> int:
        """Well above the size asked for: a long summary is usable, a cut-off one is not."""
        return 2 * self.size + 256


def summary_plan(job: Job, summary: str) -> Plan:
    return Plan(SUMMARY_HEADING + summary, summarised=job.open, text=summary)


def summary_size(job: Job, history: int, room: int) -> int:
    """As long as the room allows. Only a budget that the caller set buys a very long one."""
    longest = _LONGEST if job.options.budget is None else _LONGEST_IN_BUDGET
    return max(min(room - estimate_text(SUMMARY_HEADING), history // 3, longest), _SHORTEST)


def words_for(size: int) -> int:
    """Few enough to leave room for markdown and long literals."""
    return round(size * 0.055) * 10


def is_agent_work(job: Job) -> bool:
    return any(job.messages[index].tool_calls for index in job.open)


def with_focus(job: Job, question: str) -> str:
    focus = job.options.focus.strip()
    return f"{question} Concentrate on: {focus}" if focus else question


async def summarise(job: Job, room: int, *, beside_state: bool = False) -> str:
    """From a prompt of its own, which holds the open messages and nothing else."""
    brief = await _through_line(job, room, beside_state)
    text = transcript(job.messages[index] for index in job.open)
    while True:
        summaries = await read_in_parts(job, text, brief)
        joined = "\n\n".join(summaries)
        merged_enough = len(summaries) == 1 or estimate_text(joined) <= brief.size
        if merged_enough or len(joined) > len(text) * 0.75:
            return joined
        text = joined


async def summarise_warm(job: Job, room: int, *, beside_state: bool = False) -> str:
    """As one more question after the whole conversation, if the window has room for that.

    `beside_state` says that the state of the work will be listed too, so it need not be retold.
    """
    model, brief = _model(job), await _through_line(job, room, beside_state)
    question = brief.question + _scope(job)
    window = await model.window()
    needed = job.sizer.total([*job.messages, user(question)]) + brief.size
    if window is None or needed <= window:
        try:
            reply = await ask_about(
                model, job.messages, question, tools=job.tools, max_tokens=brief.cap
            )
        except ModelError as error:
            _tolerate_overflow(job, error)
        else:
            return _text(job, reply, brief)
    job.notes.append(f"The conversation overflows {model.ref}, so the prompt was rebuilt.")
    return await summarise(job, room, beside_state=beside_state)


async def read_in_parts(job: Job, text: str, brief: Brief) -> list[str]:
    """A reply for each part of the text. Every character is read: there is one part if it fits."""
    model = _model(job)
    pending = [text]
    if window := await model.window():
        free = (window - brief.cap) / job.sizer.scale - estimate_text(_ROLE + brief.question) - 32
        if estimate_text(text) > free:
            pending = parts(text, max(int(free * _PART_SHARE), _SMALLEST_PART))
    replies = []
    while pending:
        part = pending.pop(0)
        try:
            replies.append(_text(job, await complete(model, _request(part, brief)), brief))
        except ModelError as error:
            size = estimate_text(part)
            if size <= _SMALLEST_PART:
                raise
            _tolerate_overflow(job, error)
            pending[:0] = parts(part, size * 3 // 5)
    if len(replies) > 1 and not any(note.startswith(_IN_PARTS) for note in job.notes):
        job.notes.append(f"{_IN_PARTS} {len(replies)} parts, to fit the window of {model.ref}.")
    return replies


async def fit_window(job: Job, size: int) -> int:
    """A size whose cap leaves most of the model's window for reading."""
    window = await _model(job).window()
    return max(min(size, window // 12), _SHORTEST) if window else size


async def _through_line(job: Job, room: int, beside_state: bool) -> Brief:
    size = await fit_window(job, summary_size(job, job.size(job.open), room))
    question = _THROUGH_LINE.format(words=words_for(size))
    if is_agent_work(job):
        rest = _STATE_IS_LISTED if beside_state else _STATE_IS_WANTED
        question = _AGENT_WORK.format(words=words_for(size), rest=rest)
    if instruction := job.options.instruction.strip():
        # The user decides the length too, so the cap follows the room alone.
        question, size = instruction, await fit_window(job, max(min(room, _LONGEST), size))
    return Brief(with_focus(job, question), size)


def _request(text: str, brief: Brief) -> Request:
    prompt = f"<conversation>\n{text}\n</conversation>\n\n{brief.question}"
    return Request((system(_ROLE), user(prompt)), (), brief.cap, 0, brief.schema)


def _scope(job: Job) -> str:
    """A warm question sees everything, so it must be told which part will be replaced."""
    scope = ""
    if any(map(is_request, job.messages[: job.span.start])):
        opening = head(" ".join(job.messages[job.span.start].text.split()), 16).strip()
        scope += f' Begin at the message that starts "{opening}".' if opening else ""
    if turns := sum(map(is_request, job.messages[job.span.stop :])):
        scope += f" Leave out the last {count(turns, 'exchange')}, which will be kept."
    return scope


def _text(job: Job, reply: Reply, brief: Brief) -> str:
    job.usages.append(reply.usage)
    text = reply.message.text.strip()
    if reply.cut_off:
        fault = f"The summary was cut off, with a cap of {brief.cap:,} tokens."
    elif not text:
        fault = "The summary came back empty."
    else:
        return text
    raise CompactionError(
        f"{fault} Run it again, try another model, or use ledger.", Usage.total(job.usages)
    )


def _tolerate_overflow(job: Job, error: ModelError) -> None:
    if error.kind != "overflow":
        raise error
    if error.usage:
        job.usages.append(error.usage)


def _model(job: Job) -> Model:
    if job.model is None:
        raise CompactionError(f"{job.origin} needs a model. Name one, or use ledger.")
    return job.model
