"""An environment in which no provider has a real address or a real key."""

import os
import socket

from explorer.providers.catalog import PROVIDERS

# Bound but never listening: connections are refused, and no other program can take the port.
_reserved = socket.socket()
_reserved.bind(("127.0.0.1", 0))
CLOSED_URL = f"http://127.0.0.1:{_reserved.getsockname()[1]}"


def isolate_providers():
    """Done once for the whole process, so that every fixture and child process inherits it."""
    ours = {"CONTEXT_EXPLORER_" + name for name in ("PROVIDERS", "WINDOW", "SLOTS", "RETRIES")}
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")) or name in ours:
            del os.environ[name]
    for provider in PROVIDERS.values():
        os.environ[provider.variable("BASE_URL")] = CLOSED_URL
        # Blank rather than unset, or a developer's .env would fill them in again.
        for name in (*provider.key_variables, *provider.host_variables):
            os.environ[name] = ""
        os.environ[provider.variable("API_KEY")] = ""
