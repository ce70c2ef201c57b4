"""Limits on request bodies, applied here because Daphne reads one whole before the app."""

import asyncio
import json
from typing import Any

from daphne.http_protocol import HTTPFactory, WebRequest
from django.conf import settings

from explorer.access.sockets import is_signed_in
from explorer.common import limits
from explorer.common.threads import in_thread
from explorer.web.error_pages import too_large

PIECE_BYTES = 256 * 1024
_LINGER_SECONDS = 10


class LimitedRequest(WebRequest):  # type: ignore[misc]
    refused = False
    received = 0
    is_whole = False
    login_check: "asyncio.Task[None] | None" = None

    def __init__(self, *args: Any) -> None:
        # Twisted would parse a form in memory, and Django is going to parse it anyway.
        super().__init__(*args, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        is_upload = (self.getHeader(b"content-type") or b"").lower().startswith(b"multipart/")
        self.limit = limits.UPLOAD_BYTES if is_upload else limits.REQUEST_BYTES
        if length and length > self.limit:
            self.requestHeaders.removeHeader(b"expect")  # Or Twisted asks for the body.
            self.refuse(413, too_large(self.limit))
        self.check_login(length or 0)
        super().gotLength(0 if self.refused else length)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.refused:
            return
        if self.received > self.limit:
            self.refuse(413, too_large(self.limit))
            return
        self.check_login(self.received)
        try:
            super().handleContentChunk(data)
        except OSError as error:
            self.refuse(503, f"The temporary folder cannot hold the request: {error.strerror}.")

    def requestReceived(self, *request_line: bytes) -> None:
        self.is_whole = True
        if self.refused:
            self.transport.loseConnection()
        else:
            super().requestReceived(*request_line)

    def check_login(self, size: int) -> None:
        """Takes no more of a large body until its sender is known to have an account."""
        is_settled = self.refused or self.login_check or not settings.LOGIN_REQUIRED
        if size > PIECE_BYTES and not is_settled:
            self.transport.pauseProducing()
            self.login_check = asyncio.ensure_future(self._admit(self.transport))

    async def _admit(self, transport: Any) -> None:
        headers = {
            name.decode("latin-1").lower(): values[-1].decode("latin-1")
            for name, values in self.requestHeaders.getAllRawHeaders()
        }
        try:
            is_admitted = await in_thread(is_signed_in, headers)
            if not is_admitted and self.channel and not (self.is_whole or self.refused):
                message = "Sign in first, or send `Authorization: Bearer TOKEN` to the API."
                self.refuse(401, message, "WWW-Authenticate: Bearer\r\nHX-Refresh: true\r\n")
        finally:
            transport.resumeProducing()

    def refuse(self, status: int, message: str, headers: str = "") -> None:
        """Answer now, and discard the body for a while: hanging up would lose the answer."""
        self.refused = True
        as_json = self.channel._path.startswith(b"/api/")
        kind = "application/json" if as_json else "text/plain"
        body = json.dumps({"error": message}) if as_json else message
        self.transport.write(
            f"HTTP/1.1 {status} Refused\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n"
            f"{headers}Connection: close\r\n\r\n{body}".encode("ascii", "replace")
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
