"""A run as files: its directory, exports and imports."""
