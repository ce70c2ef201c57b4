"""The job in which a model writes one strategy's version. It outlives a reload of the page."""

from compaction import Model, Strategy
from compaction.context.meter import MeteredModel
from explorer.common.consent import Consent, Estimate
from explorer.common.errors import EXPLAINED
from explorer.common.figures import total_cost
from explorer.common.jobs import Job
from explorer.common.threads import in_thread
from explorer.explorations.drafts.store import Draft, Saved, revising
from explorer.explorations.drafts.versions import LiveContext
from explorer.runs.engine import actions, turns
from explorer.runs.models import Run


class SummaryJob(Job):
    """Its subject is the primary key of a session or a Run, which has one such job at a time."""

    name = "summary"
    cut_off = "The server stopped while the model was writing."

    def __init__(
        self, pk: int | str, context: LiveContext, draft: Draft, strategy: Strategy, model: Model
    ) -> None:
        super().__init__(str(pk))
        self.strategy, self.model = strategy, model
        self._context, self._budget, self._pins = context, context.budget(draft), draft.pins

    @property
    def consent(self) -> Consent:
        estimate = Estimate.of_summary(self._context.tokens, self._budget, self.model.rates())
        return Consent(self.model, "This session", estimate, self._context.subject.private)

    async def run(self) -> None:
        model, saved = MeteredModel(self.model), None
        work = self._context.compact(self.strategy.id, self._budget, self._pins, model)
        try:
            if saved := await self.unless_stopped(work):
                await in_thread(self._keep, saved)
        except EXPLAINED as error:
            self.error = f"{self.strategy.name}: {error}"
        finally:
            await self._charge_run(model)
        if not saved and any(usage.cost_usd for usage in model.usages):
            ending = self.error or f"{self.strategy.name} was stopped."
            self.error = f"{ending} It had cost {total_cost(model.usages)}."

    async def _charge_run(self, model: MeteredModel) -> None:
        run_id = self._context.subject.run_id
        if run_id and (run := await in_thread(Run.objects.listed().filter(id=run_id).first)):
            costs = turns.costs_of(model.ref, model.usages)
            last = run.turn_count - 1
            await actions.charge(run.id, last, "summary for a coding tool", costs)

    def _keep(self, saved: Saved) -> None:
        with revising(self._context.subject.session_id) as draft:
            place = draft.rewrites if self.strategy.id in draft.saved else draft.saved
            place[self.strategy.id] = saved
