from compaction.context.sizes import estimate_text
from compaction.context.text import count
from compaction.job import Job, Plan
from compaction.strategy import Strategy


async def plan(job: Job) -> Plan:
    if job.fits(everything := Plan(keep=job.open)):
        return everything
    room = job.room - estimate_text(_placeholder(len(job.open)))
    keep = job.newest(room)
    if not keep:
        job.notes.append("Not even the newest message fits. Raise the budget, or use ledger.")
    dropped = len(job.open) - len(keep)
    return Plan(
        _placeholder(dropped) if room >= 0 else "",
        keep,
        text=f"Keeps the newest {count(len(keep), 'message')} and drops {dropped:,}.",
    )


def _placeholder(dropped: int) -> str:
    return f"[{count(dropped, 'earlier message')} removed.]"


STRATEGY = Strategy(
    "recent",
    "Recent",
    "The newest messages that fit the budget, never parting a tool call from its result. Free.",
    plan,
)
