"""The sheets and pages on which a baseline is chosen."""
