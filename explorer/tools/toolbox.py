"""Running a call. Whatever goes wrong becomes a result that the model can read."""

import logging

from compaction.context.json_text import decode_exactly
from compaction.context.messages import Message, ToolCall, tool_result
from explorer.tools.maths import MATHS_TOOLS
from explorer.tools.tool import Arguments, ToolError
from explorer.tools.web import WEB_TOOLS

logger = logging.getLogger(__name__)

_TOOLS = {tool.spec.name: tool for tool in (*WEB_TOOLS, *MATHS_TOOLS)}
TOOL_SPECS = tuple(tool.spec for tool in _TOOLS.values())


async def run_tool(call: ToolCall) -> Message:
    """The call's result, marked `is_error` if it failed. Only cancellation is raised."""
    try:
        if call.name not in _TOOLS:
            raise ToolError(f"There is no tool {call.name[:80]!r}. Use {', '.join(_TOOLS)}.")
        return tool_result(call, _storable(await _TOOLS[call.name].run(_arguments(call))))
    except ToolError as error:
        reason = str(error)
    except OverflowError:
        reason = "The result is too large to represent."
    except Exception as error:
        logger.exception("The %s tool failed", call.name)
        reason = f"The tool failed ({type(error).__name__}). Answer without it."
    return tool_result(call, _storable(f"Error: {reason}"), is_error=True)


def _arguments(call: ToolCall) -> Arguments:
    try:
        given = decode_exactly(call.arguments or "{}")
    except ValueError:
        given = None
    if not isinstance(given, dict):
        raise ToolError("The arguments must be one JSON object.")
    return {name: value for name, value in given.items() if value is not None}


def _storable(text: str) -> str:
    """The text without NULs and lone surrogates, which SQLite and providers refuse."""
    return text.replace("\0", "").encode(errors="replace").decode()
