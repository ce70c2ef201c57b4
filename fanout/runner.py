"""The fan-out: every probe run over one context."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from compaction import CompactionError, compact, strategies
from compaction.context.meter import subtotals
from compaction.context.model import Model, ModelError, ModelRef, ToolSpec
from compaction.context.sizes import Sizer, estimate_text
from compaction.context.usage import Usage
from compaction.conversation import Conversation
from compaction.formats.registry import Format
from compaction.questions import ask_about
from fanout.prefix import Prefix
from fanout.probe_model import ProbeModel
from fanout.probes import DEFAULT_PROBES, Probe
from fanout.results import ProbeResult
from fanout.scheduler import Schedule, Scheduler

logger = logging.getLogger(__name__)

CUT_OFF = "Cut off at the output cap."
PROBE_TIMEOUT = 600.0
"""Seconds. A local model can take minutes to read a long prompt."""


async def run_fanout(
    messages: Sequence[Any],
    model: Model,
    probes: Sequence[Probe] = DEFAULT_PROBES,
    *,
    on_result: Callable[[ProbeResult], Awaitable[None] | None] | None = None,
    tools: Sequence[ToolSpec] = (),
    answered_by: ModelRef | None = None,
    schedule: Schedule = "auto",
    timeout: float = PROBE_TIMEOUT,
    sizer: Sizer | None = None,
    cold_ms_per_token: float | None = None,
    open_model: Callable[[ModelRef], Model] | None = None,
    on_dropped: Callable[[ModelRef, Usage], None] = lambda model, usage: None,
    format: Format | None = None,
) -> list[ProbeResult]:
    """Run every probe over `messages` and return the results in the probes' order.

    `messages` and `tools` should be the answer's last request plus the answer, and `answered_by`
    the model that gave it. `on_result` hears of each probe as it lands. A probe that fails, or
    works for longer than `timeout` seconds, comes back with `error` set and stops no other.
    `messages` and `format` are as for `compact`.
    If the fan-out is cancelled, `on_dropped` hears what its unfinished probes had used.
    """
    prefix = Prefix(Conversation.of(messages, format), tuple(tools), answered_by, cold_ms_per_token)
    scheduler = Scheduler(prefix, schedule)

    async def land(probe: Probe) -> ProbeResult:
        ref = probe.model_ref or model.ref
        result = ProbeResult(probe.id, probe.label, probe.kind, ref, usage=Usage.total(()))
        metered = None
        try:
            metered = ProbeModel(_model_for(probe, model, open_model), scheduler, timeout)
            async with metered.deadline:
                result = await perform(probe, prefix, metered, sizer or Sizer())
        except asyncio.CancelledError:
            for usage in subtotals(metered.meter.usages if metered else ()):
                on_dropped(ref, usage)
            raise
        except TimeoutError:
            result = replace(result, error=f"No reply within {timeout:g} s. Run it again.")
        except (ModelError, CompactionError, ValueError) as error:
            result = replace(result, error=str(error))
        except Exception as error:
            logger.exception("Probe %s failed", probe.id)
            result = replace(result, error=f"{type(error).__name__}: {error}")
        if metered:
            result = metered.measure(result)
        if on_result and inspect.isawaitable(told := on_result(result)):
            await told
        return result

    order = sorted(range(len(probes)), key=lambda index: not _asks_on_prefix(probes[index]))
    tasks = {index: asyncio.create_task(land(probes[index])) for index in order}
    try:
        return await asyncio.gather(*(tasks[index] for index in range(len(probes))))
    finally:
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)


async def perform(probe: Probe, prefix: Prefix, model: Model, sizer: Sizer) -> ProbeResult:
    """Run one probe. The result has no time, usage or cache figures yet."""
    probe.check()
    result = ProbeResult(probe.id, probe.label, probe.kind, model.ref)
    if probe.kind == "annotation":
        reply = await ask_about(
            model,
            prefix.messages,
            probe.question,
            tools=prefix.tools,
            max_tokens=probe.reply_tokens,
        )
        if not (text := reply.message.text.strip()):
            raise ModelError(f"{model.ref} gave no text. Run it again or reword it.", "empty")
        notes = (CUT_OFF,) if reply.cut_off else ()
        return replace(result, text=text, notes=notes, result_tokens=estimate_text(text))
    compacted = await compact(
        prefix.messages,
        probe.strategy_id,
        model=model,
        options=probe.options,
        tools=prefix.tools,
        sizer=sizer,
    )
    return replace(
        result,
        text=compacted.text,
        replacement=tuple(compacted.messages),
        result_tokens=compacted.tokens_after,
        tokens_before=compacted.tokens_before,
        literals_kept=compacted.literals_kept,
        scorecard=compacted.scorecard.counts() if compacted.scorecard else None,
        notes=compacted.notes,
        fates=compacted.fates,
        native=compacted.native,
        records=tuple((record.kind, record.text) for record in compacted.records),
    )


def _model_for(
    probe: Probe, default: Model, open_model: Callable[[ModelRef], Model] | None
) -> Model:
    if not isinstance(probe.model, ModelRef):
        return probe.model or default
    if open_model is None:
        raise ValueError(f"To run a probe on {probe.model}, give run_fanout an open_model.")
    return open_model(probe.model)


def _asks_on_prefix(probe: Probe) -> bool:
    """Whether the probe is likely to share the prefix. It decides only the starting order."""
    warm = (strategy.id for strategy in strategies() if strategy.warm)
    return probe.kind == "annotation" or probe.strategy_id in warm
