"""`recall` and search over MCP. The definitions sit in every context, so they are short."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock, Thread

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from explorer.common.errors import Refusal
from explorer.handover import recall as reading
from explorer.handover.library import Library

SERVER_NAME = "context-explorer"

_one_at_a_time = Lock()  # Calls arrive on threads, and share the library's cache.


@contextmanager
def _working() -> Iterator[None]:
    """Garbage collection waits: while a grown file is parsed again, it can double the time."""
    with _one_at_a_time:
        gc.disable()
        try:
            yield
        finally:
            gc.enable()


def serve(library: Library) -> None:
    """Over stdio, until the tool closes it."""
    server = MCPServer(SERVER_NAME, log_level="WARNING")
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    tool = server.tool(annotations=read_only, structured_output=False)

    def answer(find: Callable[[], reading.Recalled]) -> str:
        try:
            with _working():
                return find().as_record()
        except Refusal as error:
            raise ToolError(str(error)) from error

    @tool
    def recall(query: str, session: str = "", page: int = 1) -> str:
        """Get back what compaction took out of this session, by words or by a handle (r-…)."""
        return answer(lambda: reading.recall(library, query, session, page))

    @tool
    def search_sessions(query: str, page: int = 1) -> str:
        """Search this project's past coding sessions by words. Recall a hit's handle for more."""
        return answer(lambda: reading.search(library, query, page))

    def warm_up() -> None:
        with suppress(Refusal, OSError), _working():
            for session in library.chain():
                _ = session.by_handle, session.passages

    gc.freeze()  # What the imports made stays, and need not be looked through again.
    Thread(target=warm_up, daemon=True).start()
    server.run("stdio")
