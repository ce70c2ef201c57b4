from compaction.context.text import count
from compaction.job import Job, Plan, is_request
from compaction.strategy import Strategy


async def plan(job: Job) -> Plan:
    placeholder = f"[{count(len(job.open), 'earlier message')} removed."
    if turns := sum(map(is_request, job.messages[job.span.stop :])):
        placeholder += f" Kept: the last {count(turns, 'turn')}."
    return Plan(f"{placeholder}]")


STRATEGY = Strategy(
    "truncate",
    "Truncate",
    "Replaces the history with a placeholder. Free, and the control for every other strategy.",
    plan,
)
