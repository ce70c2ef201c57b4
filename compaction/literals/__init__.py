"""Literals, the exact strings that a paraphrase loses: finding, ranking and listing them."""
