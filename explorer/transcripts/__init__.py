"""The transcripts of coding tools: one module or folder a tool. Nothing here imports Django."""
