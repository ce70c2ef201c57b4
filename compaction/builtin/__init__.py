"""The strategies that ship, in the order that lists show them."""

from compaction.builtin import through_line, truncate

BUILT_IN = (through_line.REBUILT, through_line.WARM, truncate.STRATEGY)
