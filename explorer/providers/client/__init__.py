"""HTTP to a provider: its address, the connections, the frames of a stream and its failures."""
