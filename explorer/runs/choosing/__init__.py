"""Choosing a baseline on evidence: what it loses, pins, comparisons and automatic compaction."""
