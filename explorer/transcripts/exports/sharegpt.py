"""ShareGPT, as training sets use it: turns with `from` and `value`."""

from contextlib import suppress

from compaction.context.json_text import decode
from compaction.context.json_values import Json
from compaction.context.messages import Message, Role
from compaction.formats.fields import content_text, mapping, mappings, string, tool_call
from explorer.transcripts.base.files import UNKNOWN_TYPE
from explorer.transcripts.exports.chat import Chat, export_source

_SPEAKERS: dict[Role, tuple[str, ...]] = {
    "system": ("system",),
    "user": ("human", "user"),
    "assistant": ("gpt", "chatgpt", "assistant", "bard", "bing", "model", "function_call"),
    "tool": ("observation", "tool", "function", "function_response"),
}
_ROLES = {speaker: role for role, speakers in _SPEAKERS.items() for speaker in speakers}


def _fill(chat: Chat, conversation: Json) -> None:
    """Its `id` is passed over: every data set counts from the same few."""
    chat.title = string(conversation.get("title"))
    chat.system(string(conversation.get("system")))
    chosen = mappings([conversation.get("chosen")])  # A preference set holds its last answer apart.
    for turn in [*conversation["conversations"], *chosen]:
        fields = mapping(turn)
        speaker = string(fields.get("from", fields.get("role"))).strip().lower()
        text = content_text(fields.get("value", fields.get("content")))
        if speaker == "function_call":
            chat.add(_calls(text))
        elif speaker in _ROLES:
            chat.add(Message(_ROLES[speaker], text))
        else:
            chat.reading.skipped[UNKNOWN_TYPE] += 1


def _calls(text: str) -> Message:
    """One call or a list of them, as JSON. Anything else is kept as the reply's text."""
    with suppress(ValueError):
        value = decode(text)
        if found := mappings(value if isinstance(value, list) else [value]):
            calls = (tool_call("", call.get("name"), call.get("arguments")) for call in found)
            return Message("assistant", tool_calls=tuple(calls))
    return Message("assistant", text)


def _is_conversation(record: Json) -> bool:
    return any(turn.keys() & {"from", "role"} for turn in mappings(record.get("conversations")))


SOURCE = export_source("sharegpt", "ShareGPT", _is_conversation, _fill, has_lasting_ids=False)
