"""The rules for a request's Host, Origin and address, shared by pages, the API and sockets."""

import ipaddress
import socket
from collections.abc import Mapping

from django.conf import settings
from django.http.request import split_domain_port

_PROXY_HEADERS = (
    "forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto",
    "x-forwarded-server", "x-real-ip", "cf-connecting-ip", "true-client-ip",
)  # fmt: skip


def require_login(host: str) -> None:
    """Turn the login on, and answer to this machine's own names as well as to `host`."""
    machine = socket.gethostname().lower()
    settings.LOGIN_REQUIRED = True
    # Django cannot say "any IP address", so it gets a wildcard, which `_is_known` does not honour.
    settings.ALLOWED_HOSTS = [
        *settings.ALLOWED_HOSTS,
        host.lower(),
        machine,
        f"{machine}.local",
        "*",
    ]


def refusal(headers: Mapping[str, str], client: str, port: str) -> str | None:
    """Why the request is refused, if it is. `port` is the one that it arrived on."""
    host = headers.get("host", "").lower()
    name, host_port = split_domain_port(host)
    if not settings.LOGIN_REQUIRED:
        if any(header in headers for header in _PROXY_HEADERS) or is_remote(client):
            return (
                "This request came through a proxy or from another machine. "
                "Start Context Explorer with --login to allow that."
            )
        if _is_known(name) and port and (host_port or "80") != port:
            return (
                f"This server listens on port {port}, and the request was for another. "
                "Forward the same port, or start Context Explorer with --login."
            )
    if not _is_known(name):
        return (
            "This server does not answer to that host name. Use the address that it printed, "
            "or set CONTEXT_EXPLORER_URL to the address that people will use."
        )
    origin = headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", settings.PUBLIC_URL or None):
        return "Requests from another site are refused."
    return None


def _is_known(name: str) -> bool:
    if name in settings.ALLOWED_HOSTS:
        return True
    # Unlike a name, an address cannot be pointed here by a stranger's DNS.
    address = _address(name)
    return address is not None and (address.is_loopback or settings.LOGIN_REQUIRED)


def is_remote(client: str) -> bool:
    address = _address(client)
    return address is not None and not address.is_loopback


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text.strip("[]"))
    except ValueError:
        return None
