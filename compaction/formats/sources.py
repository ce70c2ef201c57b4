"""Reads a caller's own list, so that each message remembers the items that it came from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

from compaction.context.json_values import Json
from compaction.context.messages import INJECTED, Message
from compaction.context.sizes import IMAGE_TOKENS, estimate_text
from compaction.context.validity import is_empty
from compaction.formats.fields import as_text, mappings, media_in, paragraphs
from compaction.formats.links import Links
from compaction.formats.records import is_own
from compaction.formats.registry import FORMATS, Format, format_of

OPAQUE = "[no text]"
"""Stands for content that only the provider can read, so that it is not taken for nothing."""


@dataclass(frozen=True, slots=True, eq=False)
class Given:
    """One item of the caller's list."""

    value: Any
    position: int
    shared_by: int
    """How many messages it holds, as a turn with several tool results does."""


@dataclass(frozen=True, slots=True)
class Source:
    """What `Message.source` holds."""

    format: Format
    given: tuple[Given, ...]
    items: tuple[Json, ...]
    """This message's share of them, as plain JSON."""
    as_read: Message
    unseen_tokens: int
    """An estimate of what the items hold beyond the message's text and calls."""


def plain(value: Any) -> Any:
    """The same with every object of a vendor's SDK, at any depth, as the JSON that it sends."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    return value


def read_list(values: Sequence[Any], format: Format | None = None) -> tuple[Format, list[Message]]:
    """The list's format and its messages. Raises ValueError for what no provider would take."""
    items = [plain(value) for value in values]
    format = _one_format(items, format)
    read = []
    for position, (value, item) in enumerate(zip(values, items, strict=True)):
        pieces = FORMATS[format].split(_checked(item, position, format))
        given = Given(value, position, len(pieces))
        for piece in pieces:
            message = _read(piece, format)
            source = Source(format, (given,), (piece,), message, _unseen_tokens(piece, message))
            read.append(replace(message, source=source))
    links = Links()
    return format, [as_read(_visible(links.link(message))) for message in _joined(read, format)]


def as_read(message: Message) -> Message:
    """The message, which from now on counts as unchanged."""
    if message.source is None:
        return message
    return replace(message, source=replace(message.source, as_read=replace(message, source=None)))


def _one_format(items: Sequence[Any], named: Format | None) -> Format:
    found: dict[Format, int] = {}
    for position, item in enumerate(items):
        if not isinstance(item, dict):
            raise ValueError(
                f"Item {position} is of the type {type(item).__name__}. "
                "Give a list of dicts, of an SDK's objects or of Message values."
            )
        if is_own(item):
            raise ValueError(
                f"Item {position} is in Context Explorer's own shape, not a provider's. "
                "Read that as a transcript file."
            )
        if name := format_of(item):
            found.setdefault(name, position)
    if named != "anthropic" and (named == "openai-chat" or "openai-chat" in found):
        found.pop("anthropic", None)  # Gateways take Anthropic's blocks in Chat messages.
    format = named or next(iter(found), "openai-chat")
    for name, position in found.items():
        if name != format:
            raise ValueError(f"Item {position} is in the format {name}, not {format}. Use one.")
    return format


def _checked(item: Json, position: int, format: Format) -> Json:
    roles = FORMATS[format].ROLES
    if item.get("type") == "item_reference":
        raise ValueError(f"Item {position} only refers to a stored item. Give the item itself.")
    needs_no_role = format_of(item) in ("openai-responses", "gemini") and not item.get("role")
    if item.get("role") not in roles and not needs_no_role:
        raise ValueError(
            f"Item {position} has the role {item.get('role')!r}. "
            f"In {format} that is one of: {', '.join(roles)}."
        )
    if not isinstance(item.get(FORMATS[format].PARTS), str | list | None) or (
        format == "gemini" and not isinstance(item.get("parts"), list)
    ):
        raise ValueError(f"Item {position} needs a list as its {FORMATS[format].PARTS!r}.")
    return item


def _read(item: Json, format: Format) -> Message:
    if item.get("type") == "compaction":  # OpenAI's encrypted summary, which nothing can replace.
        return Message("user", OPAQUE, origin=INJECTED, pinned=True)
    message: Message | None = next(iter(FORMATS[format].read(item)), None)
    if message is None or (format == "openai-responses" and _answers_nothing(message)):
        return Message("assistant")  # A tool that the provider ran within the reply.
    return message


def _unseen_tokens(item: Json, message: Message) -> int:
    """Images and files, and the tools that OpenAI ran itself, such as an MCP server's."""
    if item.get("type") == "image_generation_call":
        return IMAGE_TOKENS
    is_hosted = "role" not in item and item.get("type") not in (None, "reasoning")
    if is_hosted and is_empty(message):
        return estimate_text(as_text(item))
    return IMAGE_TOKENS * media_in(item)


def _answers_nothing(message: Message) -> bool:
    return message.role == "tool" and not message.tool_call_id


def _joined(messages: Sequence[Message], format: Format) -> Iterator[Message]:
    """One system prompt, and one message for each reply."""
    runs = [list(run) for _, run in groupby(messages, lambda message: message.role)]
    for number, (run, following) in enumerate(pairwise([*runs, []])):
        role = run[0].role
        amid_results = following and following[0].role == "tool" and format == "openai-responses"
        if role == "system" and number and amid_results:
            # Responses allows it there, but nothing may stand between our calls and results.
            following[0] = replace(following[0], source=_one_source([*run, following[0]]))
        elif role == "system" and number:
            # Moving it to the front would change the prefix, and dropping it would lose an order.
            yield from (replace(m, role="user", origin=INJECTED, pinned=True) for m in run)
        elif role == "system" or (role == "assistant" and format == "openai-responses"):
            yield _as_one(run)
        else:
            yield from run


def _one_source(pieces: Sequence[Message]) -> Source:
    first: Source = pieces[0].source
    return replace(
        first,
        given=tuple(given for piece in pieces for given in piece.source.given),
        items=tuple(item for piece in pieces for item in piece.source.items),
        unseen_tokens=sum(piece.source.unseen_tokens for piece in pieces),
    )


def _as_one(pieces: Sequence[Message]) -> Message:
    return Message(
        pieces[0].role,
        paragraphs(*(piece.text for piece in pieces)),
        tuple(call for piece in pieces for call in piece.tool_calls),
        reasoning=paragraphs(*(piece.reasoning for piece in pieces)),
        source=_one_source(pieces),
    )


def _visible(message: Message) -> Message:
    if message.text.strip() or message.tool_calls or message.role == "tool":
        return message
    items = message.source.items
    parts = [p for item in items for p in mappings(item.get("content") or item.get("parts"))]
    holds_more = any("text" not in part for part in parts) or message.reasoning
    if holds_more or any(item.get("audio") or not {"role", "parts"} & {*item} for item in items):
        return replace(message, text=OPAQUE)
    return message
