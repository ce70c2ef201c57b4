"""Calibration of a run's token estimates and cold speed from what its backend reports."""

from compaction.context.usage import Usage
from explorer.runs.engine.answer import Answer
from explorer.runs.models import Run
from explorer.runs.store.contexts import Context
from fanout import ProbeResult

_TIMEABLE_TOKENS = 30
"""Below this, a prompt's reading time is mostly overhead."""
_SUSPECT_SHARE = 0.75
"""Of the last count. A template that drops earlier reasoning makes a small fall normal."""


def learn_size(run: Run, before: Context, answer: Answer) -> list[str]:
    """Calibrate by the backend's count, or warn if that fell while the history grew."""
    request, counted = answer.request, answer.prompt_size or 0
    last_counted = run.sizer.total(before.messages[:-1])
    if 0 < counted < _SUSPECT_SHARE * last_counted and _extends_last_request(run, answer):
        return [
            f"{run.answer_model} read {counted:,} prompt tokens, down from about {last_counted:,}. "
            "Its server may be cutting the context: continue from a baseline, or widen its window."
        ]
    run.calibrate(run.sizer.calibrated(request.messages, request.tools, counted))
    return []


def learn_speed_from_answer(run: Run, before: Context, answer: Answer) -> None:
    """Take the cold speed from an answer, allowing for a system prompt and tools left cached."""
    if run.cold_ms_per_token or any(m.role == "assistant" for m in before.messages):
        return
    if own := _ms_per_token(answer.usages[0]):
        timed = Run.objects.filter(answer_model=run.answer_model, cold_ms_per_token__gt=0)
        earlier = timed.order_by("updated_at").values_list("cold_ms_per_token", flat=True).last()
        run.cold_ms_per_token = max(own, earlier or 0)


def learn_speed_from_probe(run: Run, result: ProbeResult) -> None:
    if result.cache_state == "rebuilt" and result.model == run.answer_ref:
        run.cold_ms_per_token = _ms_per_token(result.usage) or run.cold_ms_per_token


def _extends_last_request(run: Run, answer: Answer) -> bool:
    last = run.turns.exclude(position=None).order_by("index").last()
    if last is None or last.is_seed:
        return False
    return (last.context, last.with_tools) == (run.context, bool(answer.request.tools))


def _ms_per_token(cold: Usage) -> float | None:
    if cold.prompt_ms is None or (cold.prompt or 0) < _TIMEABLE_TOKENS:
        return None
    return cold.prompt_ms / (cold.prompt or 1)
