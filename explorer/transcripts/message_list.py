"""A plain list of messages, bare or under `messages`: our HTTP API's shape, or a vendor's."""

from collections.abc import Iterator

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats import anthropic, openai_chat
from compaction.formats.fields import content_text, mappings, string
from compaction.formats.records import from_json
from explorer.transcripts.base.builder import Builder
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
                _add(session, _read_item(message))
            except (AttributeError, KeyError, TypeError, ValueError):
                reading.skipped[MISSHAPEN] += 1
    yield session.finish(NAME, reading.path.stem)


def _messages_in(record: Json) -> list[Json]:
    return mappings(record["messages"]) if "messages" in record else [record]


def _add(session: Builder, messages: list[Message]) -> None:
    for message in messages:
        if message.role == "assistant":
            session.extend(session.reply(), message)
        elif message.role == "tool":
            session.results([message])
        elif message.role == "system":
            session.system(message.text)
        else:
            session.user(message.text, "injected" if len(messages) > 1 else "prompt")


def _read_item(item: Json) -> list[Message]:
    if item["role"] == "assistant" or (item["role"] == "tool" and "tool_call_id" in item):
        return openai_chat.read(item)
    if item["role"] in ("system", "developer", "user") and "content" in item:
        return anthropic.read(item)
    return from_json(item)


def _recognises(sample: Sample) -> bool:
    messages = (message for record in sample.records for message in _messages_in(record))
    return any(string(message.get("role")) and "content" in message for message in messages)


SOURCE = Source(name=NAME, label="Message list", find=tuple, recognises=_recognises, read=_read)
