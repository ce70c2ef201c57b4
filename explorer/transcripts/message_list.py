"""A plain list of messages, bare or in a request: our HTTP API's shape, or a vendor's."""

from collections.abc import Iterable, Iterator
from typing import Any

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats import openai_chat
from compaction.formats.fields import mappings, string
from compaction.formats.links import Links
from compaction.formats.records import from_json
from compaction.formats.registry import FORMATS, format_of
from compaction.formats.request_body import items_key, system_prompt
from explorer.transcripts.base.builder import Builder
from explorer.transcripts.base.files import MISSHAPEN, UNKNOWN_TYPE, Reading
from explorer.transcripts.base.source import Sample, Source
from explorer.transcripts.transcript import Transcript

NAME = "messages"

_ROLES = ("system", "developer", "user", "assistant", "model", "tool", "function")
_SYNONYMS = {"human": "user", "ai": "assistant"}


def add_records(session: Builder, records: Iterable[Json], reading: Reading) -> None:
    """Adds one conversation. A record is a message in any format, or a request that lists them."""
    links = Links()
    for record in records:
        if prompt := system_prompt(record):
            session.system(prompt)
        for item in _items_in(record):
            try:
                messages = [links.link(message) for message in _read_item(item)]
            except (AttributeError, KeyError, TypeError, ValueError):
                reading.skipped[MISSHAPEN] += 1
                continue
            if not messages:
                reading.skipped[UNKNOWN_TYPE] += 1
            start = len(session.drafts)
            _add(session, messages, continues=format_of(item) == "openai-responses")
            for draft in session.drafts[start:]:
                draft.pinned = item.get("pinned") is True


def _read(reading: Reading) -> Iterator[Transcript]:
    session = Builder()
    add_records(session, reading.records(), reading)
    yield session.finish(NAME, reading.path.stem)


def _items_in(record: Json) -> list[Any]:
    key = items_key(record)
    return record[key] if key else [record]


def _read_item(item: Json) -> list[Message]:
    if "role" in item:
        role = item["role"].strip().lower()
        item = item | {"role": _SYNONYMS.get(role, role)}
        if item["role"] not in _ROLES:
            raise ValueError(role)
    if name := format_of(item):
        return list(FORMATS[name].read(item))
    if item["role"] == "tool":
        return from_json(item)
    if item["role"] == "model":
        item["role"] = "assistant"
    return openai_chat.read({"role": item["role"], "content": item["content"]})


def _add(session: Builder, messages: list[Message], *, continues: bool) -> None:
    """`continues` is for the format in which one reply takes several items."""
    for message in messages:
        if message.role == "assistant":
            session.extend(session.open_reply() if continues else session.reply(), message)
        elif message.role == "tool":
            session.results([message])
        elif message.role == "system":
            session.system(message.text)
        else:
            session.user(message.text, "injected" if len(messages) > 1 else "prompt")


def _recognises(sample: Sample) -> bool:
    items = (item for record in sample.records for item in mappings(_items_in(record)))
    return any(string(item.get("role")) and {"content", "parts"} & item.keys() for item in items)


SOURCE = Source(name=NAME, label="Message list", recognises=_recognises, read=_read)
