"""The subcommands of `context-explorer sessions`, one module each, and what they share."""
