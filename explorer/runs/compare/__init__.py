"""Choosing a baseline on evidence: what it loses, and comparisons by strategy, quiz and trial."""
