"""LM Studio's conversation file: each message has versions, of which one is selected."""

from contextlib import suppress
from datetime import datetime

from compaction.context.json_text import decode
from compaction.context.json_values import Json
from compaction.context.messages import Message, Role
from compaction.formats.fields import (
    as_text,
    content_text,
    count,
    dig,
    mapping,
    mappings,
    string,
    tool_call,
)
from explorer.transcripts.base.files import MISSHAPEN, UNKNOWN_TYPE
from explorer.transcripts.calls import Call
from explorer.transcripts.exports.chat import ROLES, Chat, epoch, export_source

_MCP_BLOCKS = ("text", "image")


def _fill(chat: Chat, conversation: Json) -> None:
    chat.title = string(conversation.get("name"))
    chat.model = string(dig(conversation, "lastUsedModel", "identifier"))
    chat.started_at = chat.now = epoch(conversation.get("createdAt"))
    # It has no id but the time that its file is named after.
    chat.key = str(conversation["createdAt"]) if chat.started_at else ""
    chat.system(_system_prompt(conversation))
    for message in mappings(conversation["messages"]):
        versions = mappings(message.get("versions"))
        if not versions:
            chat.reading.skipped[MISSHAPEN] += 1
            continue
        selected = versions.pop(
            min(count(message.get("currentlySelected")) or 0, len(versions) - 1)
        )
        for version in versions:
            chat.abandoned_prompts += version.get("role") == "user"
            for call in filter(None, map(_call, mappings(version.get("steps")))):
                chat.spend(call._replace(purpose="abandoned"))
        if role := ROLES.get(string(selected.get("role"))):
            _add(chat, role, selected)
        else:
            chat.reading.skipped[UNKNOWN_TYPE] += 1


def _add(chat: Chat, role: Role, version: Json) -> None:
    for step in mappings(version.get("steps")) or [version]:
        chat.now = _time_of(step) or chat.now
        if step is version or step.get("type") == "contentBlock":
            _add_block(chat, role, step)
        elif step.get("content"):
            chat.reading.skipped[UNKNOWN_TYPE] += 1
        if call := _call(step):
            chat.spend(call, chat.open_reply())


def _add_block(chat: Chat, role: Role, block: Json) -> None:
    texts, calls, results = [], [], []
    for part in mappings(block.get("content")):
        call_id = as_text(part.get("callId"))
        match part.get("type"):
            case "text":
                texts.append(string(part.get("text")))
            case "file":
                texts.append("[image]" if part.get("fileType") == "image" else "[document]")
            case "toolCallRequest":
                calls.append(tool_call(call_id, part.get("name"), part.get("parameters")))
            case "toolCallResult":
                results.append(Message("tool", _output(part), tool_call_id=call_id))
            case _:
                chat.reading.skipped[UNKNOWN_TYPE] += 1
    text = "\n".join(filter(None, texts)).strip("\n")
    if dig(block, "style", "type") == "thinking":
        chat.add(Message(role, tool_calls=tuple(calls), reasoning=text))
    elif text or calls:
        chat.add(Message(role, text, tuple(calls)))
    for result in results:
        chat.add(result)


def _output(result: Json) -> str:
    """An MCP server's blocks are stored as JSON text."""
    text = as_text(result.get("content"))
    with suppress(ValueError):
        if (blocks := mappings(decode(text))) and all(b.get("type") in _MCP_BLOCKS for b in blocks):
            return content_text(blocks)
    return text


def _call(step: Json) -> Call | None:
    if not (stats := mapping(dig(step, "genInfo", "stats"))):
        return None
    return Call(
        at=_time_of(step),
        model=string(dig(step, "genInfo", "identifier")),
        provider="lmstudio",
        fresh_input=count(stats.get("promptTokensCount")),
        output=count(stats.get("predictedTokensCount")),
        window=count(_setting(dig(step, "genInfo", "loadModelConfig"), "llm.load.contextLength")),
    )


def _time_of(step: Json) -> datetime | None:
    milliseconds = string(step.get("stepIdentifier")).partition("-")[0]
    return epoch(float(milliseconds)) if milliseconds.isdecimal() else None


def _setting(config: object, key: str) -> object:
    fields = mappings(dig(config, "fields"))
    return next((each.get("value") for each in fields if each.get("key") == key), None)


def _system_prompt(conversation: Json) -> str:
    own = _setting(conversation.get("perChatPredictionConfig"), "llm.prediction.systemPrompt")
    return string(conversation.get("systemPrompt") or own)


def _is_conversation(record: Json) -> bool:
    return any("versions" in message for message in mappings(record.get("messages")))


SOURCE = export_source("lm-studio", "LM Studio", _is_conversation, _fill)
