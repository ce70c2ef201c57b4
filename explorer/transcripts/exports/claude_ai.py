"""Claude.ai's data export: Anthropic's blocks, with all branches of a chat in one list."""

from collections.abc import Iterator
from itertools import groupby

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats import anthropic
from compaction.formats.fields import content_text, mappings, moment, paragraphs, string
from explorer.transcripts.base.files import UNKNOWN_TYPE
from explorer.transcripts.exports.branches import walk
from explorer.transcripts.exports.chat import Chat, export_source

_ROOT = "00000000-0000-4000-8000-000000000000"
_READ_BLOCKS = ("text", "thinking", "tool_use", "tool_result")


def _fill(chat: Chat, conversation: Json) -> None:
    chat.key, chat.title = string(conversation.get("uuid")), string(conversation.get("name"))
    chat.model = string(conversation.get("model"))
    chat.started_at = moment(conversation.get("created_at"))
    chat.updated_at = moment(conversation.get("updated_at"))
    turns: dict[str, Json] = {}
    for turn in mappings(conversation["chat_messages"]):
        key = string(turn.get("uuid"))
        turns[key if key and key not in turns else f"#{len(turns)}"] = turn
    parents = {}
    for previous, (key, turn) in zip(["", *turns], turns.items(), strict=False):
        parent = string(turn.get("parent_message_uuid"))  # Older exports have none.
        parents[key] = "" if parent == _ROOT else parent if parent in turns else previous
    by_age = sorted(turns, key=lambda key: string(turns[key].get("created_at")))
    leaf = string(conversation.get("current_leaf_message_uuid"))
    for key, is_live in walk({key: parents[key] for key in by_age}, leaf, chat.reading):
        chat.now = moment(turns[key].get("created_at"))
        if turns[key].get("sender") not in ("human", "assistant"):
            chat.reading.skipped[UNKNOWN_TYPE] += 1
            continue
        if is_live and any(map(_is_lost, mappings(turns[key].get("content")))):
            chat.reading.skipped[UNKNOWN_TYPE] += 1
        for message in _messages(turns[key]):
            (chat.add if is_live else chat.abandon)(message)


def _messages(turn: Json) -> Iterator[Message]:
    """`text` is only a fallback: it mixes the thinking into the answer."""
    blocks = mappings(turn.get("content")) or [{"type": "text", "text": turn.get("text")}]
    if turn["sender"] == "human":
        yield Message("user", paragraphs(content_text(blocks), *_attached(turn)))
        return
    for are_results, run in groupby(blocks, lambda block: block.get("type") == "tool_result"):
        if are_results:
            yield from anthropic.read_results(list(run))
        else:
            yield anthropic.read_reply(list(run))


def _is_lost(block: Json) -> bool:
    """Other blocks, such as a token budget, are bookkeeping unless they say something."""
    return block.get("type") not in _READ_BLOCKS and bool(block.get("text") or block.get("content"))


def _attached(turn: Json) -> Iterator[str]:
    texts = {
        string(file.get("file_name")): string(file.get("extracted_content"))
        for file in mappings(turn.get("files"))
    }
    for file in mappings(turn.get("attachments")):
        texts.pop(name := string(file.get("file_name")), None)
        yield f"[document] {name}".rstrip() + f"\n{string(file.get('extracted_content'))}"
    for name in texts:
        is_image = name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp"))
        yield "[image]" if is_image else f"[document] {name}".rstrip()


SOURCE = export_source(
    "claude-ai", "Claude.ai", lambda record: isinstance(record.get("chat_messages"), list), _fill
)
