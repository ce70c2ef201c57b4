"""Getting sessions into the store, and keeping it up to date with the files on disk."""
