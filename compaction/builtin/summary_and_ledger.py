from compaction.builtin.ledger import Ledger
from compaction.job import Job, Plan
from compaction.strategy import Strategy
from compaction.summaries import summarise_warm

_SUMMARY_SHARE = 0.3


async def plan(job: Job) -> Plan:
    import asyncio

    summary = await summarise_warm(job, int(job.room * _SUMMARY_SHARE), beside_state=True)
    return await asyncio.to_thread(lambda: Ledger(job, summary).plan())


STRATEGY = Strategy(
    "summary-and-ledger",
    "Summary and ledger",
    "The ledger's handoff, headed by a warm summary of what it cannot know.",
    plan,
    uses_model=True,
    warm=True,
)
