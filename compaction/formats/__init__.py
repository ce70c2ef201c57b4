"""Messages in other shapes: one module a format."""
