"""A fine-tuning set: each line is a request with a message list of its own."""

from dataclasses import replace

from compaction.context.json_values import Json
from compaction.formats.fields import mappings
from compaction.formats.request_body import items_key
from explorer.transcripts.base.source import Sample
from explorer.transcripts.exports.chat import Chat, export_source
from explorer.transcripts.message_list import add_records


def _fill(chat: Chat, example: Json) -> None:
    add_records(chat, [example], chat.reading)


def _is_conversation(record: Json) -> bool:
    key = items_key(record)
    return key in ("messages", "contents") and any("role" in each for each in mappings(record[key]))


def _recognises(sample: Sample) -> bool:
    """It takes two conversations: a file with one is read as a message list."""
    return sum(map(_is_conversation, sample.records)) > 1


SOURCE = replace(
    export_source("fine-tuning", "Fine-tuning set", _is_conversation, _fill, has_lasting_ids=False),
    recognises=_recognises,
)
