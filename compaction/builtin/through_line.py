"""One summary, asked for in two ways, so that their costs can be compared."""

from compaction.job import Job, Plan
from compaction.strategy import Strategy
from compaction.summaries import summarise, summarise_warm, summary_plan


async def plan_rebuilt(job: Job) -> Plan:
    return summary_plan(job, await summarise(job, job.room))


async def plan_warm(job: Job) -> Plan:
    return summary_plan(job, await summarise_warm(job, job.room))


REBUILT = Strategy(
    "through-line-and-facts",
    "Through-line and facts",
    "A short narrative and the key facts. It builds its own prompt, so no cache helps it.",
    plan_rebuilt,
    uses_model=True,
)
WARM = Strategy(
    "through-line-warm",
    "Through-line, warm",
    "The same summary, asked as one more question, so the cached prefix covers the history.",
    plan_warm,
    uses_model=True,
    warm=True,
)
