"""Size limits on request bodies, applied here because Daphne reads one whole before the app."""

import asyncio
import json
from typing import Any

from daphne.http_protocol import HTTPFactory, WebRequest

from explorer.common import limits
from explorer.web.error_pages import too_large

PIECE_BYTES = 256 * 1024
_LINGER_SECONDS = 10


class LimitedRequest(WebRequest):  # type: ignore[misc]
    refused = False
    received = 0

    def __init__(self, *args: Any) -> None:
        # Twisted would parse a form in memory, and Django is going to parse it anyway.
        super().__init__(*args, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        is_upload = (self.getHeader(b"content-type") or b"").lower().startswith(b"multipart/")
        self.limit = limits.UPLOAD_BYTES if is_upload else limits.REQUEST_BYTES
        if length and length > self.limit:
            self.requestHeaders.removeHeader(b"expect")  # Or Twisted asks for the body.
            self.refuse(413, too_large(self.limit))
        super().gotLength(0 if self.refused else length)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.refused:
            return
        if self.received > self.limit:
            self.refuse(413, too_large(self.limit))
            return
        try:
            super().handleContentChunk(data)
        except OSError as error:
            self.refuse(503, f"The temporary folder cannot hold the request: {error.strerror}.")

    def requestReceived(self, *request_line: bytes) -> None:
        if self.refused:
            self.transport.loseConnection()
        else:
            super().requestReceived(*request_line)

    def refuse(self, status: int, message: str) -> None:
        """Answer now, and discard the body for a while: hanging up would lose the answer."""
        self.refused = True
        as_json = self.channel._path.startswith(b"/api/")
        kind = "application/json" if as_json else "text/plain"
        body = json.dumps({"error": message}) if as_json else message
        self.transport.write(
            f"HTTP/1.1 {status} Refused\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n"
            f"Connection: close\r\n\r\n{body}".encode("ascii", "replace")
        )
        asyncio.get_event_loop().call_later(_LINGER_SECONDS, self.transport.abortConnection)

    async def feed(self, queue: "asyncio.Queue[dict[str, Any]]") -> None:
        """Pass a large body on from disk at the app's pace, where Daphne would queue it all."""
        self.application_queue = queue
        more = True
        while more and not self.content.closed:
            piece = self.content.read(PIECE_BYTES)
            more = len(piece) == PIECE_BYTES
            queue.put_nowait({"type": "http.request", "body": piece, "more_body": more})
            await asyncio.sleep(0)
        if more:
            self.send_disconnect()


class LimitedFactory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, address: Any) -> Any:
        protocol = super().buildProtocol(address)
        protocol.requestFactory = LimitedRequest
        return protocol
