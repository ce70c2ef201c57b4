"""The run page: its views, what its templates are handed, and the socket that keeps it current."""
