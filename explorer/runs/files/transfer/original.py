"""Reading a directory that the TypeScript original wrote.

Its `fanout.jsonl` has every turn, and repeats one whenever the user continues from it. Its
transcript has only what was live at the end, but only there is the tool traffic.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from django.utils import timezone

from compaction.context.json_values import Json
from compaction.context.messages import Message, ToolCall, assistant, tool_result, user
from compaction.context.validity import repair
from compaction.formats.records import from_json, to_record
from explorer.common.errors import Refusal
from explorer.runs.files.directory.fanout_log import FANOUT
from explorer.runs.files.directory.transcript import LIVE_SEGMENT
from explorer.runs.files.transfer.bundles import Entry, Line, read_lines
from explorer.runs.files.transfer.logged import LoggedResult, LoggedTurn
from explorer.runs.models import Card, Run, Turn
from explorer.runs.store import probe_sets, switches
from explorer.runs.store.contexts import Context, turn_context
from explorer.runs.store.runs import as_title, get_run, join_context
from explorer.runs.store.setups import SYSTEM_PROMPT
from fanout import DEFAULT_PROBES, Probe

UNMEASURED_PREFIX = "The TypeScript original marks every annotation as shared, without measuring."

_KNOWN_PROBES = {probe.id: probe for probe in DEFAULT_PROBES}


@dataclass(slots=True)
class _Exchange:
    question: str
    asked_at: datetime | None
    steps: list[Message] = field(default_factory=list)


def logged_turns(file: Entry) -> list[tuple[Line, LoggedTurn]]:
    """Every line of a `fanout.jsonl`, repeats included."""
    found: list[tuple[Line, LoggedTurn]] = []
    for line in read_lines(file):
        with line.blamed() as data:
            found.append((line, logged := LoggedTurn.model_validate(data)))
            if logged.run_id != found[0][1].run_id:
                raise ValueError(f"it belongs to another run, {logged.run_id}")
    if not found:
        raise Refusal(f"{file} holds no turn. Name a run in which something was asked.")
    return found


def restore(folder: Entry, lines: Sequence[tuple[Line, LoggedTurn]], run_id: str) -> Run:
    if not all(logged.by_original for _, logged in lines):
        raise Refusal(f"{folder} has a {FANOUT} but no meta.json. Copy the whole run again.")
    turns = list({logged.index: logged for _, logged in lines}.values())
    exchanges = _exchanges(folder / LIVE_SEGMENT)
    matched = _match(turns, exchanges)
    moment = next((e.asked_at for e in exchanges if e.asked_at), timezone.now())
    with lines[0][0].blamed():
        run = _create_run(run_id, turns, moment)
    for line, logged in lines:
        with line.blamed():
            if logged.index > run.turn_count:
                raise ValueError(f"turn {run.turn_count} should come before turn {logged.index}")
            if logged.index == run.turn_count:
                exchange = matched.get(logged.index)
                moment = (exchange and exchange.asked_at) or moment
                _add_turn(run, logged, exchange, moment)
            if logged.continued_from:
                switch = switches.continue_from(run_id, logged.index, logged.continued_from)
                switch.made_at = moment
                switch.save()
                run = get_run(run_id)
    run.updated_at = moment
    run.save()
    return run


def _create_run(run_id: str, turns: Sequence[LoggedTurn], created_at: datetime) -> Run:
    # The system prompt is recorded only at the head of each replacement.
    heads = (result.replacement[0] for t in turns for result in t.fanout if result.replacement)
    prompts = (head["content"] for head in heads if head["role"] == "system")
    prompt = str(next(prompts, SYSTEM_PROMPT))
    run = Run(
        id=run_id,
        title=as_title(turns[0].user_text),
        created_at=created_at,
        imported_at=timezone.now(),
        answer_model=str(turns[0].answer_model),
        fanout_model=str(turns[0].fanout_model),
        system_prompt=prompt,
        probe_set=probe_sets.STANDARD,
        probes=[probe.to_json() for probe in DEFAULT_PROBES],
        context=[[0, 1]] if prompt else [],
    )
    run.answer_model, run.fanout_model = str(run.answer_ref), str(run.fanout_ref)
    run.save(force_insert=True)
    return run


def _add_turn(run: Run, logged: LoggedTurn, exchange: _Exchange | None, moment: datetime) -> None:
    if not logged.user_text.strip():
        raise ValueError("userText is empty")
    turn = Turn(
        run=run,
        index=logged.index,
        status=Turn.Status.COMPLETE,
        asked_at=moment,
        question=logged.user_text,
        answer=logged.assistant_text,
        with_tools=True,
        tokens_before=logged.context_tokens_before,
        tokens_after=logged.context_tokens_after,
        latency_ms=logged.answer_latency_ms,
        usage_json=logged.answer_usage.to_json(),
    )
    said = exchange.steps if exchange else [assistant(logged.assistant_text)]
    steps = repair([user(turn.question), *said])[1:]
    turn.steps = [to_record(message) for message in steps]
    if logged.tool_calls and not exchange:
        turn.notices = [f"Its tool calls ({', '.join(logged.tool_calls)}) were not in the files."]
    run.turn_count += 1
    run.charge(turn.usage)
    join_context(run, turn, 1 + len(steps))
    turn.save()
    context = turn_context(turn)
    Card.objects.bulk_create(
        _card(turn, order, result, context) for order, result in enumerate(logged.fanout)
    )
    run.save()


def _card(turn: Turn, order: int, logged: LoggedResult, context: Context) -> Card:
    result = logged.result
    if result.shared_prefix:
        result = replace(result, notes=(UNMEASURED_PREFIX,))
    unknown = Probe.from_json({"id": logged.probe_id, "kind": logged.kind})
    probe = replace(_KNOWN_PROBES.get(logged.probe_id, unknown), label=logged.label)
    turn.run.charge(result.usage)
    if probe.id == "title":
        turn.run.title = as_title(result.text) or turn.run.title
    return Card(
        turn=turn,
        order=order,
        probe_id=probe.id,
        probe_json=probe.to_json(),
        status=Card.Status.LANDED,
        result_json=result.to_json(),
        replacement=context.refer(_replacement(logged, context)) if logged.replacement else None,
    )


def _replacement(logged: LoggedResult, context: Context) -> Sequence[Message]:
    """A baseline's messages. Kept ones are the context's own; a summary gets the user role."""
    own = {_identity(message): message for message in context.messages}
    messages = []
    for message in (found for data in logged.replacement or () for found in from_json(data)):
        summary = replace(message, role="user", origin=logged.probe_id)
        messages.append(
            own.get(_identity(message), summary if message.role == "system" else message)
        )
    return repair(messages)


def _identity(message: Message) -> tuple[str, ...]:
    """A key that matches a message across both files, which spell tool calls differently."""
    calls = (call.id for call in message.tool_calls)
    return (message.role, message.tool_call_id or message.text, *calls)


def _exchanges(file: Entry) -> list[_Exchange]:
    exchanges: list[_Exchange] = []
    calls: dict[str, ToolCall] = {}
    for line in read_lines(file) if file.is_file() else ():
        if line.data.get("type") not in ("user", "assistant"):
            continue
        with line.blamed() as data:
            for message in _messages(data, calls):
                if message.role == "user":
                    exchanges.append(_Exchange(message.text, _moment(data.get("timestamp"))))
                elif exchanges:
                    exchanges[-1].steps.append(message)
    return exchanges


def _messages(line: Json, calls: dict[str, ToolCall]) -> list[Message]:
    content = line["message"]["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    if line["type"] == "assistant":
        made = tuple(
            ToolCall(str(block["id"]), str(block["name"]), _as_text(block.get("input", {})))
            for block in blocks
            if block["type"] == "tool_use"
        )
        calls.update({call.id: call for call in made})
        return [Message("assistant", text, made, reasoning=_as_text(line.get("reasoning") or ""))]
    results = [
        tool_result(call, _as_text(block["content"]), is_error=bool(block.get("is_error")))
        for block in blocks
        if block["type"] == "tool_result" and (call := calls.get(block["tool_use_id"]))
    ]
    return results + ([user(text)] if text else [])


def _match(turns: Sequence[LoggedTurn], exchanges: Sequence[_Exchange]) -> dict[int, _Exchange]:
    """Each logged turn's exchange, matched from the end, since a transcript may lack the start."""
    matched: dict[int, _Exchange] = {}
    left = [exchange for exchange in exchanges if exchange.steps]
    for turn in reversed(turns):
        for number in reversed(range(len(left))):
            if left[number].question.strip() == turn.user_text.strip():
                matched[turn.index] = left[number]
                del left[number:]
                break
    return matched


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text).astimezone(UTC) if text else None


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
