"""The bottom layer of the app: what any part of it may use."""
