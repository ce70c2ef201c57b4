"""The web and maths tools that an answer may call."""

from explorer.tools.toolbox import TOOL_SPECS, run_tool

__all__ = ["TOOL_SPECS", "run_tool"]
