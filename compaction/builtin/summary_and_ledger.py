import asyncio

from compaction.builtin.ledger import ledger_plan, literals_beside
from compaction.context.sizes import estimate_text
from compaction.job import Job, Plan
from compaction.strategy import Strategy
from compaction.summaries import HEADING, summarise_warm

_SUMMARY_SHARE = 0.4
_TAIL_SHARE = 0.25
"""Of what the summary leaves."""


async def plan(job: Job) -> Plan:
    summary = HEADING + await summarise_warm(job, int(job.room * _SUMMARY_SHARE))
    tail = job.newest(int((job.room - estimate_text(summary)) * _TAIL_SHARE))
    literals = await asyncio.to_thread(literals_beside, job, summary, tail)
    tail = job.newest(job.room - estimate_text(f"{summary}\n\n{literals}"))
    return ledger_plan(summary, literals, tail, job.open)


STRATEGY = Strategy(
    "summary-and-ledger",
    "Summary and ledger",
    "The warm summary, the literals that it missed, and the newest messages.",
    plan,
    uses_model=True,
    warm=True,
)
