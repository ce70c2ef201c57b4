"""The web server: one process for pages, the API, sockets and turns."""

from explorer.server.lifetime import DEFAULT_HOST, DEFAULT_PORT, serve, stop

__all__ = ["DEFAULT_HOST", "DEFAULT_PORT", "serve", "stop"]
