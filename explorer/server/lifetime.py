"""Starting and stopping the server: lock the folder, migrate, recover, listen, shut down."""

import errno
import gc
import ipaddress
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable

from django.conf import settings
from django.db import connections
from django.urls import get_resolver

from explorer import providers
from explorer.access.accounts import ensure_first_account
from explorer.access.policy import require_login
from explorer.common.claim import claim_folder, publish_url, running_url
from explorer.common.errors import Refusal
from explorer.common.jobs import drain
from explorer.common.startup import loading_modules
from explorer.common.terminal import say
from explorer.console.database import open_database

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7432


def serve(
    *,
    host: str = DEFAULT_HOST,
    port: int | str | None = None,
    login: bool = False,
    open_browser: bool = True,
    open_path: str = "/",
    log_requests: bool = False,
) -> None:
    """Serve until interrupted.

    A caller that names an `open_path` only wants that page, so a server that is already running
    on this data folder will do.
    """
    if open_path != "/" and not login and (url := running_url()):
        _show(url + open_path, open_browser)
        return
    address, number = _address(host), _port(port)

    def ready(bound_port: int) -> None:
        local = _url(address, bound_port)
        url = settings.PUBLIC_URL or local
        publish_url(url)
        if url != local:
            say(f"Listening on {local}/")
        if not address.is_loopback and not url.startswith("https:"):
            say(
                f"Open to the network on {address}, without encryption. For that, put an HTTPS "
                "proxy in front and set CONTEXT_EXPLORER_URL to its address."
            )
        _show(url + open_path, open_browser)
        say(f"Runs are kept in {settings.DATA_DIR}. Press Ctrl-C to stop.")

    # A turn makes thousands of short-lived objects and few cycles. The default is 700.
    gc.set_threshold(10_000)
    with claim_folder():
        open_database()
        if login or settings.LOGIN_REQUIRED or not address.is_loopback:
            require_login(host)
            ensure_first_account()
        _recover()
        connections.close_all()
        try:
            _listen(str(address), number, ready, log_requests)
        except OSError as error:
            raise Refusal(_cannot_listen(host, number, error)) from error


def stop() -> None:
    """Ask the server to drain and return from `serve`. Safe from any thread."""
    from explorer.server.listener import request_stop

    request_stop()


def _recover() -> None:
    with loading_modules():
        from explorer.runs.compare import work
        from explorer.runs.engine import recovery

    work.recover()
    recovery.recover()


def _listen(address: str, port: int, ready: Callable[[int], None], log_requests: bool) -> None:
    with loading_modules():
        # Late, so that no other command pays for Twisted.
        from explorer.asgi import application
        from explorer.server.listener import Listener

        get_resolver().check()  # Imports the views now rather than in the first request.
    # A request gives up the GIL at each of its many reads and writes. Beside a busy thread,
    # it would wait the default 5 ms to get it back every time.
    sys.setswitchinterval(0.0005)
    Listener(application, log_requests).listen(address, port, ready, _shut_down)


async def _shut_down() -> None:
    try:
        await drain()
    finally:
        await providers.shutdown()


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        pass
    try:
        return ipaddress.ip_address(socket.gethostbyname(host))
    except (OSError, ValueError):
        raise Refusal(
            f"{host!r} is not an address or a known name. Try --host {DEFAULT_HOST}."
        ) from None


def _port(given: int | str | None) -> int:
    text = str(os.environ.get("PORT") or DEFAULT_PORT if given is None else given).strip()
    if not (text.isdecimal() and len(text) <= 5 and int(text) <= 65535):
        source = "PORT" if given is None else "The port"
        raise Refusal(f"{source} must be a number from 0 to 65535, not {text!r}.")
    return int(text)


def _url(address: ipaddress.IPv4Address | ipaddress.IPv6Address, port: int) -> str:
    if address.is_unspecified:
        address = ipaddress.ip_address("::1" if address.version == 6 else DEFAULT_HOST)
    return f"http://[{address}]:{port}" if address.version == 6 else f"http://{address}:{port}"


def _show(url: str, open_browser: bool) -> None:
    say(f"Context Explorer is at {url}")
    # With no display, webbrowser would start a text browser over the server's own output.
    has_screen = sys.platform in ("darwin", "win32") or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    )
    if open_browser and has_screen and sys.stdout.isatty():
        opener = threading.Thread(target=webbrowser.open, args=[url], daemon=True)
        opener.start()
        opener.join(0.5)


def _cannot_listen(host: str, port: int, error: OSError) -> str:
    if error.errno == errno.EADDRINUSE:
        return f"Port {port} is already in use. Pick another with --port or PORT."
    return f"Cannot listen on {host} port {port}: {error.strerror}. Check --host and --port."
