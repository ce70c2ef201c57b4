"""The address guard. Nothing here dials an address that it should refuse."""

import ipaddress

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.tools import addresses
from explorer.tools.tool import ToolError

PUBLIC = "93.184.215.14"
INSIDE = """
    127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1
    192.0.0.100 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1
    ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 2001::1
"""


@pytest.fixture
def dialled(monkeypatch):
    """Stands in for the network. `/away` redirects to inside.test."""
    requests = []

    async def answer(transport, request):
        requests.append(request)
        moved = {"location": "http://inside.test/"} if request.url.path == "/away" else {}
        return httpx.Response(302 if moved else 200, headers=moved, stream=httpx.ByteStream(b"hi"))

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", answer)
    return requests


@pytest.mark.parametrize("address", INSIDE.split())
async def test_one_inside_address_refuses_the_host(dns, address):
    dns["mixed.test"] = [PUBLIC, address]
    with pytest.raises(ToolError, match="CONTEXT_EXPLORER_ALLOW_HOSTS"):
        await addresses.checked_addresses("mixed.test", 80)


@pytest.mark.parametrize("address", [PUBLIC, "2606:4700::1111", f"64:ff9b::{PUBLIC}"])
def test_public_addresses_pass(address):
    assert addresses.is_public(address)


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_changes_nothing(address):
    wrapped = ipaddress.ip_address(f"::ffff:{address}")
    assert addresses.is_public(str(wrapped)) == addresses.is_public(str(address))


async def test_a_listed_port_allows_only_that_port(dns, monkeypatch):
    monkeypatch.setenv(addresses.ALLOW_VARIABLE, "other.test, Site.test:8080")
    assert await addresses.checked_addresses("site.test", 8080) == ["127.0.0.1"]
    with pytest.raises(ToolError):
        await addresses.checked_addresses("site.test", 22)


async def test_the_checked_address_is_the_one_dialled(call, dns, dialled):
    answers = iter([[PUBLIC], ["10.0.0.1"]])
    dns["changing.test"] = lambda: next(answers)
    assert not (await call("wget", url="changing.test/page")).is_error
    assert (await call("wget", url="changing.test/page")).is_error
    [request] = dialled
    assert str(request.url) == f"https://{PUBLIC}/page"
    assert request.headers["host"] == request.extensions["sni_hostname"] == "changing.test"


@pytest.mark.parametrize("tool", ["wget", "markify", "parse_feed"])
async def test_a_redirect_is_checked_again(call, dns, dialled, tool):
    dns.update({"outside.test": [PUBLIC], "inside.test": ["192.168.1.1"]})
    reply = await call(tool, url="http://outside.test/away")
    assert "inside.test is a loopback, private or link-local address" in reply.text
    assert len(dialled) == 1


async def test_headers_do_not_follow_a_redirect_to_another_site(call, dns, dialled):
    dns.update({"outside.test": [PUBLIC], "inside.test": [PUBLIC]})
    await call("wget", url="http://outside.test/away", headers={"Authorization": "Bearer x"})
    assert ["authorization" in request.headers for request in dialled] == [True, False]


@pytest.mark.parametrize("url", ["file:///notes.txt", "ftp://site.test/", "data:,x", "http://"])
async def test_only_http_is_spoken(call, dialled, url):
    assert "Only http:// and https://" in (await call("wget", url=url)).text
    assert not dialled
