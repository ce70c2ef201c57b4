"""Getting a summary from a model."""

from compaction.asking import ask_about
from compaction.job import Job, Plan
from compaction.messages import Message, system, user
from compaction.model import Reply, Request, complete
from compaction.result import CompactionError
from compaction.usage import Usage

HEADING = "Summary of our conversation so far:"
_ASK = "Summarise the conversation above in a short paragraph, then list its key facts."


def summary_plan(summary: str) -> Plan:
    return Plan(f"{HEADING}\n\n{summary}", summarised=True, text=summary)


async def summarise_warm(job: Job) -> str:
    assert job.model
    reply = await ask_about(job.model, job.messages, _ASK, tools=job.tools, max_tokens=512)
    return _text(job, reply)


async def summarise(job: Job) -> str:
    assert job.model
    transcript = "\n\n".join(_line(job.messages[index]) for index in job.open)
    prompt = (system("You summarise conversations."), user(f"{transcript}\n\n{_ASK}"))
    return _text(job, await complete(job.model, Request(prompt, max_tokens=512, reusable=0)))


def _line(message: Message) -> str:
    calls = "".join(f"\n{call.name}({call.arguments})" for call in message.tool_calls)
    return f"{message.role}: {message.text}{calls}"


def _text(job: Job, reply: Reply) -> str:
    job.usages.append(reply.usage)
    if reply.cut_off:
        raise CompactionError("The summary was cut off.", Usage.total(job.usages))
    if not reply.message.text.strip():
        raise CompactionError("The summary was empty.", Usage.total(job.usages))
    return reply.message.text.strip()
