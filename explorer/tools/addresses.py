"""The guard that keeps the web tools off private addresses, whatever a page tells a model."""

import asyncio
import ipaddress
import os
import socket

from explorer.tools.tool import ToolError

ALLOW_VARIABLE = "CONTEXT_EXPLORER_ALLOW_HOSTS"

_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Not public, though `is_global` says so in some Python releases. The last is Azure's host agent.
_ALSO_PRIVATE = [
    ipaddress.ip_network(block)
    for block in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "168.63.129.16/32")
]


async def checked_addresses(host: str, port: int) -> list[str]:
    """The host's addresses. The caller dials these, since a second look-up could differ."""
    try:
        addresses = await resolve(host, port)
    except (OSError, ValueError):
        raise ToolError(f"The host {host} was not found. Check the address.") from None
    if not _is_listed(host, port) and not all(map(is_public, addresses)):
        raise ToolError(
            f"{host} is a loopback, private or link-local address, so it was not fetched. "
            f"The user can allow it by listing it in {ALLOW_VARIABLE}."
        )
    return addresses


async def resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(str(ipaddress.IPv4Address(address.packed[-4:])))
        if address not in _GLOBAL_UNICAST:
            return False
    listed = any(address in block for block in _ALSO_PRIVATE)
    return address.is_global and not address.is_multicast and not listed


def _is_listed(host: str, port: int) -> bool:
    listed = os.environ.get(ALLOW_VARIABLE, "").lower().replace(",", " ").split()
    bracketed = f"[{host}]" if ":" in host else host
    return any(name in listed for name in (host, bracketed, f"{bracketed}:{port}"))
