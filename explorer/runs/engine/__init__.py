"""Taking a turn: the answer, its fan-out, and automatic compaction."""
