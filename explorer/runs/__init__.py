"""Runs: their store, the engine that answers and fans out, and the pages and API over both."""
