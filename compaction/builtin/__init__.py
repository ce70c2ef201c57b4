"""The strategies that ship, in the order that lists show them."""

from compaction.builtin import (
    learnings,
    ledger,
    mask_tool_output,
    recent,
    summary_and_ledger,
    through_line,
    truncate,
)

BUILT_IN = (
    through_line.REBUILT,
    through_line.WARM,
    summary_and_ledger.STRATEGY,
    learnings.STRATEGY,
    ledger.STRATEGY,
    mask_tool_output.STRATEGY,
    recent.STRATEGY,
    truncate.STRATEGY,
)
