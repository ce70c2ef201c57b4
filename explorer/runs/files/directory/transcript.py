"""`transcript.jsonl`, its frozen segments and the learnings files, in umwelten's format."""

import fnmatch
import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from compaction.context.json_values import Json, known
from compaction.context.messages import Message
from compaction.formats import anthropic
from explorer.runs import spans
from explorer.runs.files.directory.snapshot import Snapshot
from explorer.runs.models import Card, Switch, Turn
from explorer.runs.store.shapes import timestamp

LIVE_SEGMENT = "transcript.jsonl"
FROZEN_SEGMENTS = "transcript.*.jsonl"

_FROZEN_NAME = "transcript.%Y-%m-%dT%H-%M-%S.%fZ.jsonl"
_MILLISECOND = timedelta(milliseconds=1)


def segments(
    snapshot: Snapshot, start: int = 0, earlier: Iterable[str] = ()
) -> dict[str, list[Json]]:
    """The transcript's lines by file name. Each continue-from closes a segment file.

    For a transcript whose `earlier` files hold the messages before position `start`, these are
    the lines to add, and the first file is the one that was live.
    """
    frozen: dict[str, list[Json]] = {}
    live: list[Json] = []
    last = max(fnmatch.filter(earlier, FROZEN_SEGMENTS), default=None)
    frozen_at = datetime.strptime(last, _FROZEN_NAME).replace(tzinfo=UTC) if last else None
    for turn, switches in snapshot.timeline():
        if turn.positions.start >= start:
            live += message_lines(turn)
        for switch in switches:
            if switch.card is None:
                live.append(_return_line(switch))
                continue
            # Names are read in order, so they must rise even when the clock does not.
            frozen_at = max(
                switch.made_at, frozen_at + _MILLISECOND if frozen_at else switch.made_at
            )
            name = f"transcript.{timestamp(frozen_at).replace(':', '-')}.jsonl"
            frozen[name], live = live, [_compaction_line(switch, switch.card, name)]
    return frozen | {LIVE_SEGMENT: live}


def message_lines(turn: Turn) -> Iterator[Json]:
    answered_at = turn.asked_at + (turn.latency_ms or 0) * _MILLISECOND
    for position, message in zip(turn.positions, turn.messages, strict=False):
        at = turn.asked_at if position == turn.position else answered_at
        yield _message_line(turn.run_id, position, message, at)


def learnings(snapshot: Snapshot) -> dict[str, list[Json]]:
    """The records of every baseline that was ever adopted, each once, in a file for each kind."""
    files: dict[str, dict[str, Json]] = {}
    for switch in snapshot.switches:
        if switch.card is None or (result := switch.card.result) is None:
            continue
        source = {"turnIndex": switch.card.turn.index, "probeId": switch.card.probe_id}
        for kind, text in result.records:
            record = {
                "id": _stable_id(switch.run_id, kind, ascii(text)),
                "kind": kind,
                "createdAt": timestamp(switch.made_at),
                "payload": {"text": text},
                "provenance": {"sessionId": switch.run_id, **source},
            }
            files.setdefault(f"{kind}.jsonl", {}).setdefault(text, record)
    return {name: list(records.values()) for name, records in files.items()}


def _message_line(run_id: str, position: int, message: Message, at: datetime) -> Json:
    role = "assistant" if message.role == "assistant" else "user"
    return known(
        type=role,
        uuid=_stable_id(run_id, "message", position),
        timestamp=timestamp(at),
        message={"role": role, "content": _content(message)},
        reasoning=message.reasoning or None,
        isMeta=(message.role == "user" and bool(message.origin)) or None,
    )


def _content(message: Message) -> str | list[Json]:
    if message.role == "tool":
        return [block | {"is_error": message.is_error} for block in anthropic.blocks(message)]
    if not message.tool_calls:
        return message.text
    text: list[Json] = [{"type": "text", "text": message.text}] if message.text else []
    return [*text, *map(anthropic.call_block, message.tool_calls)]


def _compaction_line(switch: Switch, card: Card, predecessor: str) -> Json:
    written = "\n\n".join(message.text for message in switch.messages)
    return {
        "type": "umwelten_compaction",
        "schema": 1,
        "runId": switch.run_id,
        "createdAt": timestamp(switch.made_at),
        "summary": written or (card.result_json or {}).get("text", ""),
        "predecessorSegment": predecessor,
        "turnIndex": card.turn.index,
        "probeId": card.probe_id,
        "written": [
            _message_line(switch.run_id, position, message, switch.made_at)
            for position, message in enumerate(switch.messages, switch.position)
        ],
        "context": _live_ids(switch),
    }


def _return_line(switch: Switch) -> Json:
    return {
        "type": "context_switch",
        "kind": switch.kind,
        "createdAt": timestamp(switch.made_at),
        "context": _live_ids(switch),
    }


def _live_ids(switch: Switch) -> list[str]:
    """The ids of a switch's messages. The system prompt's has no line, and readers skip it."""
    return [_stable_id(switch.run_id, "message", each) for each in spans.unpack(switch.context)]


def _stable_id(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(map(str, parts))))
