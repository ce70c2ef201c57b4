"""A plain list of messages, bare or under `messages`: our HTTP API's shape, or a vendor's."""

from collections.abc import Iterator

from compaction.context.json_values import Json
from compaction.formats.records import from_json
from explorer.transcripts.base.builder import Builder
from explorer.transcripts.base.fields import content_text, mapping, mappings, string
from explorer.transcripts.base.files import MISSHAPEN, Reading
from explorer.transcripts.base.source import Sample, Source
from explorer.transcripts.transcript import Transcript

NAME = "messages"


def _read(reading: Reading) -> Iterator[Transcript]:
    session = Builder()
    for record in reading.records():
        session.system(content_text(record.get("system")))
        for message in _messages_in(record):
            try:
                _add(session, message)
            except (AttributeError, KeyError, TypeError, ValueError):
                reading.skipped[MISSHAPEN] += 1
    yield session.finish(NAME, reading.path.stem)


def _messages_in(record: Json) -> list[Json]:
    return mappings(record["messages"]) if "messages" in record else [record]


def _add(session: Builder, message: Json) -> None:
    content = message.get("content")
    match message["role"]:
        case "system" | "developer":
            session.system(content_text(message["content"]))
        case "user":
            results = session.result_blocks(content)
            session.user(content_text(message["content"]), "injected" if results else "prompt")
        case "assistant":
            reply = session.reply()
            session.reply_blocks(reply, content)
            for part in mappings(content):
                if part.get("type") == "tool-call":
                    session.call(reply, part["toolCallId"], part["toolName"], part.get("input"))
            for call in mappings(message.get("tool_calls")):
                function = mapping(call.get("function"))
                session.call(reply, call.get("id"), function.get("name"), function.get("arguments"))
        case "tool" if "tool_call_id" in message:
            session.result(message["tool_call_id"], content_text(content))
        case _:
            for result in from_json(message):
                session.result(result.tool_call_id, result.text, is_error=result.is_error)


def _recognises(sample: Sample) -> bool:
    messages = (message for record in sample.records for message in _messages_in(record))
    return any(string(message.get("role")) and "content" in message for message in messages)


SOURCE = Source(name=NAME, label="Message list", find=tuple, recognises=_recognises, read=_read)
