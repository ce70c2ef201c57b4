"""LM Studio's conversation file: each message has versions, of which one is selected."""

from collections.abc import Iterator
from dataclasses import replace

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats.fields import count, dig, mapping, mappings, string
from explorer.transcripts.base.files import MISSHAPEN, UNKNOWN_TYPE
from explorer.transcripts.calls import Call
from explorer.transcripts.exports.chat import ROLES, Chat, epoch, export_source


def _fill(chat: Chat, conversation: Json) -> None:
    chat.title = string(conversation.get("name"))
    chat.model = string(dig(conversation, "lastUsedModel", "identifier"))
    chat.started_at = epoch(conversation.get("createdAt"))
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
            for call in _calls(version):
                chat.spend(replace(call, purpose="abandoned"))
        _add(chat, selected)
        for call in _calls(selected):
            chat.spend(call, chat.open_reply())


def _add(chat: Chat, version: Json) -> None:
    if not (role := ROLES.get(string(version.get("role")))):
        chat.reading.skipped[UNKNOWN_TYPE] += 1
        return
    for step in mappings(version.get("steps")) or [version]:
        if step is not version and step.get("type") != "contentBlock":
            if step.get("content"):
                chat.reading.skipped[UNKNOWN_TYPE] += 1
            continue
        texts = [_part_text(part) for part in mappings(step.get("content"))]
        if None in texts:  # Such as a tool call, whose stored shape is not known.
            chat.reading.skipped[UNKNOWN_TYPE] += texts.count(None)
        text = "\n".join(filter(None, texts))
        is_thought = dig(step, "style", "type") == "thinking"
        chat.add(Message(role, reasoning=text) if is_thought else Message(role, text))


def _part_text(part: Json) -> str | None:
    if part.get("type") == "file":
        return "[image]" if part.get("fileType") == "image" else "[document]"
    return string(part.get("text")) if part.get("type") == "text" else None


def _calls(version: Json) -> Iterator[Call]:
    for step in mappings(version.get("steps")):
        if stats := mapping(dig(step, "genInfo", "stats")):
            yield Call(
                at=epoch(count(string(step.get("stepIdentifier")).partition("-")[0])),
                model=string(dig(step, "genInfo", "identifier")),
                provider="lmstudio",
                fresh_input=count(stats.get("promptTokensCount")),
                output=count(stats.get("predictedTokensCount")),
            )


def _system_prompt(conversation: Json) -> str:
    fields = mappings(dig(conversation, "perChatPredictionConfig", "fields"))
    own = (each.get("value") for each in fields if each.get("key") == "llm.prediction.systemPrompt")
    return string(conversation.get("systemPrompt") or next(own, ""))


def _is_conversation(record: Json) -> bool:
    return any("versions" in message for message in mappings(record.get("messages")))


SOURCE = export_source("lm-studio", "LM Studio", _is_conversation, _fill)
