"""What a run cost, from the lines of its `fanout.jsonl`: as a page, a table, JSON and CSV."""
