from compaction.context.messages import Message
from compaction.context.sizes import estimate_text
from compaction.context.text import count
from compaction.job import Job, Plan
from compaction.strategy import Strategy


async def plan(job: Job) -> Plan:
    masks, savings = {}, {}
    for index in job.open:
        message = job.messages[index]
        if message.role == "tool" and not message.origin:
            mask = _mask(message)
            if (saving := estimate_text(message.text) - estimate_text(mask)) > 0:
                masks[index], savings[index] = mask, saving

    # With no budget the room is for output alone, or the talk around it would crowd it all out.
    spare = job.room
    if job.options.budget is not None:
        spare = job.spare(Plan(keep=job.open, masked=masks))
    if spare < 0:
        job.notes.append("Masking removes only tool output, and the rest does not fit.")
    if not masks:
        return Plan(keep=job.open, text="There is no tool output to mask.")
    for index in reversed(savings):
        spare -= savings[index]
        if spare < 0:
            break
        del masks[index]
    text = f"Masks {len(masks):,} of {count(len(savings), 'tool result')}. Every call stays."
    return Plan(keep=job.open, masked=masks, text=text)


def _mask(result: Message) -> str:
    what = "Error" if result.is_error else "Output"
    return f"[{what} removed: {count(len(result.text), 'character')}]"


STRATEGY = Strategy(
    "mask-tool-output",
    "Mask tool output",
    "Old tool results become short placeholders; the calls and all that was said stay. Free.",
    plan,
)
