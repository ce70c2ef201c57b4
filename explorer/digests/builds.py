"""Digesting many sessions. Each is stored as it ends, so a build that is killed resumes."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from django.db import IntegrityError
from django.db.models import Exists, OuterRef, QuerySet

from compaction import Model, ModelError, Usage
from compaction.context.json_values import Json, known
from compaction.context.meter import cost_floor
from compaction.context.model import LASTING_ERRORS, Event, Notice, Waiting
from compaction.context.text import count
from explorer.common.consent import Consent, Estimate
from explorer.common.threads import in_thread
from explorer.digests.estimates import estimate
from explorer.digests.models import Digest
from explorer.digests.pipeline import Recipe, digest_session
from explorer.digests.readers import BackgroundModel, OverBudget, Purse
from explorer.digests.stages import UnusableReply
from explorer.explorations.digest_states import STATES
from explorer.explorations.models import BeatRow, SourceSession
from explorer.transcripts.umwelten import RUNS

logger = logging.getLogger(__name__)

_WORKERS = 4


@dataclass
class Item:
    """One session of a build, and how it stands."""

    session: SourceSession
    estimate: Estimate
    stage: str = ""
    written: int = 0
    """The characters that the model has written in this stage."""
    waiting: Waiting | None = None
    digest: Digest | None = None
    error: str = ""


@dataclass
class Build:
    model: Model
    recipe: Recipe
    items: list[Item]
    skipped: int = 0
    purse: Purse = field(default_factory=Purse)
    usages: list[Usage] = field(default_factory=list)
    stopped: str = ""
    """Why it ended before every session had been tried."""

    @classmethod
    async def plan(
        cls, sessions: QuerySet[SourceSession], model: Model, recipe: Recipe, *,
        force: bool = False, limit: int | None = None,
    ) -> "Build":  # fmt: skip
        """The sessions that are new or have changed, the newest first. Nothing is sent yet."""
        return await in_thread(cls._plan, sessions, model, recipe, force, limit)

    @classmethod
    def _plan(
        cls, sessions: QuerySet[SourceSession], model: Model, recipe: Recipe,
        force: bool, limit: int | None,
    ) -> "Build":  # fmt: skip
        due = sessions.filter(Exists(BeatRow.objects.filter(session=OuterRef("pk"))))
        due = due.exclude(source=RUNS, beat_count=0)  # its one Beat is its seed
        if not force:
            missing = STATES["none"] | STATES["stale"]
            due = due.filter(missing | STATES["indexed"] if recipe.complete else missing)
        rates = model.rates()
        chosen = due.defer("files", "tools").order_by("-updated_at", "-pk")[:limit]
        items = [Item(session, estimate(session, recipe, rates)) for session in chosen]
        return cls(model, recipe, items, skipped=sessions.count() - due.count())

    @property
    def estimate(self) -> Estimate:
        return Estimate.total(item.estimate for item in self.items)

    @property
    def consent(self) -> Consent:
        return Consent(self.model, count(len(self.items), "session"), self.estimate, private=True)

    @property
    def digested(self) -> Sequence[Item]:
        return [item for item in self.items if item.digest]

    @property
    def failed(self) -> Sequence[Item]:
        return [item for item in self.items if item.error]

    @property
    def remaining(self) -> int:
        return len(self.items) - len(self.digested) - len(self.failed)

    async def run(self, on_change: Callable[[Item], None] = lambda item: None) -> None:
        queue = deque(self.items)

        async def work() -> None:
            while queue and not self.stopped:
                await self._digest(queue.popleft(), on_change)

        # Under a limit, each call must be paid for before the next is weighed.
        alone = self.model.traits.admission == "serial" or self.purse.limit is not None
        async with asyncio.TaskGroup() as workers:
            for _ in range(1 if alone else _WORKERS):
                workers.create_task(work())

    async def _digest(self, item: Item, on_change: Callable[[Item], None]) -> None:
        def on_stage(stage: str) -> None:
            item.stage, item.written, item.waiting = stage, 0, None
            on_change(item)

        def on_event(event: Event) -> None:
            if isinstance(event, Waiting):
                item.waiting = event
                on_change(item)
            elif not isinstance(event, Notice):
                item.written, item.waiting = item.written + len(getattr(event, "text", "")), None

        model = BackgroundModel(self.model, self.purse, on_event)
        try:
            self.purse.check(item.estimate.cost)
            item.digest = await digest_session(item.session.pk, model, self.recipe, on_stage)
        except OverBudget as reason:
            self.stopped = str(reason)
        except (ModelError, UnusableReply) as error:
            item.error = str(error)
            if isinstance(error, ModelError) and error.kind in LASTING_ERRORS:
                self.stopped = item.error
        except (SourceSession.DoesNotExist, IntegrityError):
            item.error = "The session was deleted meanwhile."
        except Exception as error:
            logger.exception("Digesting %s failed", item.session)
            item.error = f"Unexpected {type(error).__name__}: {error}"
        finally:
            self.usages += model.usages
        on_change(item)

    def to_json(self) -> Json:
        return known(
            digested=len(self.digested),
            skipped=self.skipped,
            failed=len(self.failed),
            remaining=self.remaining,
            stopped=self.stopped or None,
            failures=[{"id": i.session.public_id, "error": i.error} for i in self.failed],
            model=str(self.model.ref),
            calls=len(self.usages),
            usage=Usage.total(self.usages).to_json(),
            atLeast=known(costUsd=cost_floor(self.usages)) or None,
            estimate=self.estimate.to_json(),
        )
