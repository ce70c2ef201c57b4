"""ChatGPT's data export: each conversation is a tree of nodes, in `mapping`."""

import re
from dataclasses import replace

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats.fields import dig, mapping, mappings, paragraphs, string, tool_call
from explorer.transcripts.base.files import UNKNOWN_TYPE
from explorer.transcripts.exports.branches import walk
from explorer.transcripts.exports.chat import ROLES, Chat, epoch, export_source

_UNSAID = ("reasoning_recap", "user_editable_context", "model_editable_context")
_TEXT_KEYS = ("title", "url", "text", "result")
_THINKER = "a8km123"
"""The tool under whose name the thinking of o1 and o3-mini is stored."""
_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201")


def _fill(chat: Chat, conversation: Json) -> None:
    chat.key = string(conversation.get("conversation_id") or conversation.get("id"))
    chat.title = string(conversation.get("title"))
    chat.model = string(conversation.get("default_model_slug"))
    chat.started_at = chat.now = epoch(conversation.get("create_time"))
    chat.updated_at = epoch(conversation.get("update_time"))
    nodes = conversation["mapping"]
    by_age = sorted(
        nodes, key=lambda key: str(epoch(dig(nodes[key], "message", "create_time")) or "")
    )
    parents = {key: string(dig(nodes[key], "parent")) for key in by_age}
    for key, is_live in walk(parents, string(conversation.get("current_node")), chat.reading):
        node = mapping(dig(nodes[key], "message"))
        is_hidden = dig(node, "metadata", "is_visually_hidden_from_conversation")
        if not node or is_hidden or dig(node, "content", "content_type") in _UNSAID:
            continue
        message = _message(node)
        if message and is_live:
            chat.now = epoch(node.get("create_time")) or chat.now
            chat.model = string(dig(node, "metadata", "model_slug")) or chat.model
            chat.add(message)
        elif message:
            chat.abandon(message)
        elif is_live:
            chat.reading.skipped[UNKNOWN_TYPE] += 1


def _message(node: Json) -> Message | None:
    role, content = ROLES.get(string(dig(node, "author", "role"))), mapping(node.get("content"))
    if role == "assistant" and content.get("content_type") == "thoughts":
        thoughts = (string(each.get("content")) for each in mappings(content.get("thoughts")))
        return Message(role, reasoning=paragraphs(*thoughts))
    if not role or not content.keys() & {"parts", *_TEXT_KEYS}:
        return None
    parts = content["parts"] if isinstance(content.get("parts"), list) else []
    files = [
        f"[document] {string(file.get('name'))}"
        for file in mappings(dig(node, "metadata", "attachments"))
        if not string(file.get("mime_type")).startswith("image/")
    ]
    said = [*files, *map(_part_text, parts), *(string(content.get(key)) for key in _TEXT_KEYS)]
    message = Message(role, _CITATION.sub("", "\n".join(filter(None, said))))
    if role == "tool" and dig(node, "author", "name") == _THINKER:
        return Message("assistant", reasoning=message.text)
    if role == "assistant" and (tool := string(node.get("recipient"))) not in ("", "all"):
        arguments = message.text if message.text.startswith("{") else {"input": message.text}
        return replace(message, text="", tool_calls=(tool_call("", tool, arguments),))
    return message


def _part_text(part: object) -> str:
    if not isinstance(part, dict):
        return string(part)
    kind = string(part.get("content_type"))
    mark = "[image]" if "image" in kind else "[audio]" if "audio" in kind else f"[{kind}]"
    return string(part.get("text")) or mark


def _is_conversation(record: Json) -> bool:
    nodes = record.get("mapping")
    is_tree = any("message" in mapping(node) for node in mapping(nodes).values())
    return isinstance(nodes, dict) and (is_tree or "current_node" in record)


SOURCE = export_source("chatgpt", "ChatGPT", _is_conversation, _fill)
