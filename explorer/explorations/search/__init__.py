"""Full-text search over Source Sessions."""
