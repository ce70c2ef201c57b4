"""The embedded engine: llama.cpp in a child process, with the weights that it needs."""
