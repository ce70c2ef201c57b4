from compaction.builtin.ledger import literals_beside
from compaction.job import Job, Plan
from compaction.sizes import estimate_text
from compaction.strategy import Strategy
from compaction.summaries import HEADING, summarise_warm

_SUMMARY_SHARE = 0.4
_TAIL_SHARE = 0.25
"""Of what the summary leaves."""


async def plan(job: Job) -> Plan:
    summary = HEADING + await summarise_warm(job, int(job.room * _SUMMARY_SHARE))
    tail = job.newest(int((job.room - estimate_text(summary)) * _TAIL_SHARE))
    stand_in = f"{summary}\n\n{literals_beside(job, summary, tail)}".rstrip()
    tail = job.newest(job.room - estimate_text(stand_in))
    return Plan(stand_in, tail, summarised=job.open, text=stand_in.removeprefix(HEADING))


STRATEGY = Strategy(
    "summary-and-ledger",
    "Summary and ledger",
    "The warm summary, the literals that it missed, and the newest messages.",
    plan,
    uses_model=True,
    warm=True,
)
