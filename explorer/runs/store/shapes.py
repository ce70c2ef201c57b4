"""Runs and turns as JSON: the shapes of the HTTP API and of `fanout.jsonl`."""

from collections.abc import Iterable
from datetime import UTC, datetime

from compaction.context.json_values import Json, known
from compaction.formats.records import to_json
from explorer.common.data_folder import data_dir
from explorer.runs import spans
from explorer.runs.models import Card, Run, Turn
from explorer.runs.store.contexts import replacement_of


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def run_json(run: Run, *, full: bool = False, turns: Iterable[Turn] | None = None) -> Json:
    """The run as JSON. Replacements are large, so only the newest turn has them unless `full`."""
    turns = run.turns.prefetch_related("cards") if turns is None else turns
    return known(
        id=run.id,
        title=run.title or None,
        createdAt=timestamp(run.created_at),
        sessionDir=str(data_dir() / run.id),
        origin=run.origin or None,
        answerModel=run.answer_ref.to_json(),
        fanoutModel=run.fanout_ref.to_json(),
        systemPrompt=run.system_prompt,
        useTools=run.use_tools,
        thinking=run.thinking,
        schedule=run.schedule,
        compactAt=run.compact_at,
        compactWith=run.compact_with,
        probes=run.probes,
        turnCount=run.turn_count,
        turns=[turn_json(turn, full=full or turn.index == run.turn_count - 1) for turn in turns],
        contextTokens=run.context_tokens,
        contextWindow=run.window,
        messageCount=run.message_count,
        costUsd=None if run.unpriced_calls else run.cost_usd,
    )


def lean_json(run: Run, index: int | None = None) -> Json:
    """The run with one turn, by default its newest, so that its size does not grow with the run."""
    turns = run.turns.filter(index=run.turn_count - 1 if index is None else index)
    shown = [turn_json(turn, full=False) for turn in turns.prefetch_related("cards")]
    return run_json(run, turns=()) | {"turns": shown}


def turn_json(turn: Turn, *, full: bool) -> Json:
    usage, cards = turn.usage, turn.current_cards()
    adopted = turn.run.switch.card if turn.run.switch else None
    steps = [] if turn.is_seed else turn.steps
    return known(
        index=turn.index,
        status=turn.status,
        error=turn.error or None,
        notices=turn.notices or None,
        userText=turn.question,
        assistantText=turn.answer,
        toolCalls=[name for step in steps for _, name, _ in step.get("tool_calls", ())],
        contextTokensBefore=turn.tokens_before,
        contextTokensAfter=turn.tokens_after,
        answerLatencyMs=turn.latency_ms or 0,
        answerFirstTokenMs=turn.first_token_ms,
        answerCostUsd=usage.cost_usd,
        answerPromptTokens=usage.prompt,
        answerCachedTokens=usage.cached,
        answerCacheWriteTokens=usage.cache_write,
        answerCompletionTokens=usage.output,
        answerPromptMs=usage.prompt_ms,
        fanout=[result_json(card, full=full) for card in cards if card.result_json],
        skipped=[card.probe_id for card in cards if card.status == Card.Status.SKIPPED] or None,
        overheads=turn.overheads or None,
        continuedFrom=adopted.probe_id if adopted and adopted.turn_id == turn.pk else None,
        leftBehind=(turn.answered and not spans.contains(turn.run.lineage, turn.index)) or None,
    )


def result_json(card: Card, *, full: bool) -> Json:
    result: Json = card.result_json or {}
    if full and (replacement := replacement_of(card)) is not None:
        return result | {"replacement": [to_json(message) for message in replacement]}
    return result
