"""The subcommands of `sessions` that write and read Digests."""
