"""The job that writes one session's Digest. It carries on when a page is closed or reloaded."""

from explorer.common.figures import total_cost
from explorer.common.jobs import Job
from explorer.digests.builds import Build
from explorer.digests.pipeline import STAGES


class DigestJob(Job):
    """Its subject is the session's primary key."""

    name = "digest"
    cut_off = "The server stopped while this Digest was being written."

    def __init__(self, build: Build) -> None:
        self.build, self.item = build, build.items[0]
        super().__init__(str(self.item.session.pk))

    @property
    def steps(self) -> list[tuple[str, str]]:
        """Each stage, and whether it is done, current or still to come."""
        now = STAGES.index(self.item.stage or STAGES[0])
        states = ["done"] * now + ["current"] + ["ahead"] * len(STAGES)
        return list(zip(STAGES, states, strict=False))

    async def run(self) -> None:
        await self.unless_stopped(self.build.run())
        self.error = self.item.error
        usages = self.build.usages
        if any(usage.cost_usd for usage in usages) and not self.item.digest:
            ending = "It was stopped after it" if self.stopped_as else f"{self.error} It"
            self.error = f"{ending} had cost {total_cost(usages)}."
