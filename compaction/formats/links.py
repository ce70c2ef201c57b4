"""Ties tool results to their calls, where a format records only the id or only the name."""

from dataclasses import replace

from compaction.context.messages import Message, ToolCall

UNNAMED = "call_unnamed_"
"""The start of an id that was made up."""


class Links:
    """Takes the messages of one conversation, in order."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._waiting: list[ToolCall] = []
        """The newest reply's calls that came with no id and have no result yet."""

    def link(self, message: Message) -> Message:
        if message.tool_calls:
            self._waiting = []
            return replace(message, tool_calls=tuple(map(self._named, message.tool_calls)))
        if message.role != "tool":
            return message
        call_id = message.tool_call_id
        matching = (call for call in self._waiting if message.tool_name in ("", call.name))
        if call_id not in self._names and (call := next(matching, None)):
            self._waiting.remove(call)
            call_id = call.id
        name = self._names.get(call_id, message.tool_name)
        return replace(message, tool_call_id=call_id, tool_name=name)

    def _named(self, call: ToolCall) -> ToolCall:
        if not call.id:
            self._waiting.append(call := replace(call, id=f"{UNNAMED}{len(self._names)}"))
        self._names[call.id] = call.name
        return call
