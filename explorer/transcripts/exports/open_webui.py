"""Open WebUI's chat export: a tree of messages, with reasoning and tool calls inside their text."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress

from compaction.context.json_text import decode
from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats import openai_responses
from compaction.formats.fields import (
    as_text,
    content_text,
    count,
    dig,
    mapping,
    mappings,
    paragraphs,
    string,
    tool_call,
)
from explorer.transcripts.base.files import UNKNOWN_TYPE
from explorer.transcripts.calls import Call
from explorer.transcripts.exports.branches import walk
from explorer.transcripts.exports.chat import Chat, epoch, export_source

_DETAILS = re.compile(
    r'<details type="(reasoning|tool_calls)"([^<>]*)>\s*(?:<summary>[^<]*</summary>)?'
    r"(.*?)(?:</details>|\Z)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r' (\w+)="([^"]*)"')
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)


def _fill(chat: Chat, record: Json) -> None:
    stored = mapping(record.get("chat")) or record
    nodes = _nodes(record)
    chat.key = string(record.get("id"))
    chat.title = string(record.get("title") or stored.get("title"))
    chat.started_at = chat.now = epoch(record.get("created_at") or stored.get("timestamp"))
    chat.updated_at = epoch(record.get("updated_at"))
    chat.system(string(dig(stored, "params", "system") or stored.get("system")))
    parents = {key: string(dig(node, "parentId")) for key, node in nodes.items()}
    for key, is_live in walk(parents, string(dig(stored, "history", "currentId")), chat.reading):
        node = mapping(nodes[key])
        chat.now = epoch(node.get("timestamp")) or chat.now
        if not (messages := list(_messages(node))):
            chat.reading.skipped[UNKNOWN_TYPE] += 1
        for message in messages:
            (chat.add if is_live else chat.abandon)(message)
        if node.get("role") == "assistant" and is_live:
            chat.model = string(node.get("model")) or chat.model
            chat.spend(_call(node), chat.open_reply())
        elif node.get("role") == "assistant":
            chat.spend(_call(node)._replace(purpose="abandoned"))


def _messages(node: Json) -> Iterator[Message]:
    text, items = content_text(node.get("content")), mappings(node.get("output"))
    if (role := node.get("role")) in ("user", "system"):
        files = [
            "[image]" if file.get("type") == "image" else f"[document] {string(file.get('name'))}"
            for file in mappings(node.get("files"))
        ]
        yield Message("user" if role == "user" else "system", paragraphs(*files, text))
    elif role == "assistant":
        has_more = not text or any(item.get("type") != "message" for item in items)
        if items and has_more and not _DETAILS.search(text):
            yield from (message for item in items for message in openai_responses.read(item))
        else:
            yield from _reply(text)


def _reply(text: str) -> Iterator[Message]:
    end = 0
    for details in _DETAILS.finditer(text):
        yield Message("assistant", text[end : details.start()].strip())
        end, body = details.end(), html.unescape(details[3]).strip()
        if details[1] == "reasoning":
            yield Message("assistant", reasoning=_QUOTE_MARK.sub("", body))
            continue
        given = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(details[2])}
        call = tool_call(given.get("id"), given.get("name"), _unquoted(given.get("arguments", "")))
        yield Message("assistant", tool_calls=(call,))
        yield Message("tool", _unquoted(given.get("result", body)), tool_call_id=call.id)
    yield Message("assistant", text[end:].strip())


def _unquoted(text: str) -> str:
    """A string is stored as JSON, even one that is JSON already."""
    with suppress(ValueError):
        return as_text(decode(text))
    return text


def _call(node: Json) -> Call:
    used = mapping(node.get("usage")) or mapping(node.get("info"))

    def counted(*keys: str) -> int | None:
        return next((count(used[key]) for key in keys if key in used), None)

    prompt = counted("prompt_tokens", "input_tokens", "prompt_eval_count")
    cached = count(dig(used, "prompt_tokens_details", "cached_tokens"))
    return Call(
        at=epoch(node.get("timestamp")),
        model=string(node.get("model")),
        provider="ollama" if "eval_count" in used else "",
        fresh_input=None if prompt is None else max(prompt - (cached or 0), 0),
        cache_read=cached,
        output=counted("completion_tokens", "output_tokens", "eval_count"),
    )


def _nodes(record: Json) -> Json:
    return mapping(dig(record.get("chat") or record, "history", "messages"))


def _is_conversation(record: Json) -> bool:
    return "currentId" in mapping(dig(record.get("chat") or record, "history")) or bool(
        _nodes(record)
    )


SOURCE = export_source("open-webui", "Open WebUI", _is_conversation, _fill)
