"""Daphne, with what it lacks: back-pressure, a clean shutdown and an error for a busy port."""

import asyncio
import logging
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any

# Importing daphne.server installs the asyncio reactor, so it has to come before Twisted.
from daphne.server import Server  # isort: skip
from daphne.access import AccessLogGenerator
from daphne.ws_protocol import WebSocketProtocol
from twisted.internet import defer, error
from twisted.internet import reactor as _reactor

from explorer.common import limits
from explorer.server.intake import PIECE_BYTES, LimitedFactory

logger = logging.getLogger(__name__)
reactor: Any = _reactor

SHUTDOWN_SECONDS = 10


class Listener(Server):  # type: ignore[misc]
    def __init__(self, application: Any, log_requests: bool) -> None:
        super().__init__(
            application,
            endpoints=["opened in listen()"],
            signal_handlers=False,
            action_logger=AccessLogGenerator(sys.stderr) if log_requests else None,
            request_buffer_size=PIECE_BYTES,
            websocket_timeout=-1,
            websocket_max_message_size=limits.REQUEST_BYTES,
            websocket_max_frame_size=limits.REQUEST_BYTES,
            server_name="",
        )
        self.endpoints: list[str] = []

    def listen(
        self,
        host: str,
        port: int,
        ready: Callable[[int], None],
        shut_down: Callable[[], Awaitable[None]],
    ) -> None:
        """Serve until stopped. Raises OSError if the port cannot be had."""

        def open_port() -> None:
            try:
                self.port = reactor.listenTCP(port, LimitedFactory(self), 1024, host)
            except error.CannotListenError as refusal:
                raise refusal.socketError from None
            _stop_on_signals()
            ready(self.port.getHost().port)

        self.shut_down = shut_down
        self.ready_callable = open_port
        self.run()

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        queue = super().create_application(protocol, scope)
        if scope["type"] == "http" and protocol.received > PIECE_BYTES:
            protocol.feeding = asyncio.ensure_future(protocol.feed(queue))
            return None  # Tells Daphne to leave the body alone.
        return queue

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        is_socket = isinstance(protocol, WebSocketProtocol)
        await _wait_for_reader(protocol.transport)
        if not is_socket:
            await super().handle_reply(protocol, message)
        elif protocol.state in (protocol.STATE_CONNECTING, protocol.STATE_OPEN):
            # Autobahn has one limit for both directions.
            protocol.maxMessagePayloadSize = limits.SOCKET_MESSAGE_BYTES
            try:
                await super().handle_reply(protocol, message)
            finally:
                protocol.maxMessagePayloadSize = limits.REQUEST_BYTES

    def kill_all_applications(self) -> Any:
        """Daphne calls this before the reactor stops, and waits for the result."""
        return defer.Deferred.fromFuture(asyncio.ensure_future(self._finish()))

    async def _finish(self) -> None:
        self.port.stopListening()
        try:
            await asyncio.wait_for(self.shut_down(), SHUTDOWN_SECONDS)
        except Exception:
            logger.exception("The shutdown was cut short. The next start will recover.")
        await asyncio.sleep(0.05)  # Lets open streams say how their turns ended.
        tasks = [each.get("application_instance") for each in self.connections.values()]
        if pending := [task for task in tasks if task and task.cancel()]:
            await asyncio.wait(pending, timeout=1)


def request_stop() -> None:
    def stop() -> None:
        try:
            reactor.stop()
        except error.ReactorNotRunning:
            logger.warning("Still saving the turns in flight.")

    reactor.callFromThread(stop)


def _stop_on_signals() -> None:
    if threading.current_thread() is not threading.main_thread():
        return
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        under_nohup = name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
        if number and not under_nohup:
            signal.signal(number, lambda *_: request_stop())


async def _wait_for_reader(transport: Any) -> None:
    """Hold a writer while its reader is far behind, and drop a reader that takes nothing."""
    least, since = sys.maxsize, 0.0
    while (unread := _unread(transport)) > limits.UNREAD_BYTES:
        if unread < least:
            least, since = unread, time.monotonic()
        waited = time.monotonic() - since
        if waited > limits.STALL_SECONDS:
            transport.abortConnection()
        await asyncio.sleep(min(0.001 + waited, 0.25))


def _unread(transport: Any) -> int:
    if transport is None or not transport.connected:
        return 0
    # A producer hears only "full" and "empty", so it could not tell a slow reader of one large
    # message from a stalled one. These attributes are private: pyproject.toml caps Twisted.
    return int(len(transport.dataBuffer) - transport.offset + transport._tempDataLen)
