import gzip
import itertools
import re
import time
import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.tools import downloads, page_text
from explorer.tools.tool import ToolError
from explorer.tools.web import PART_CHARACTERS

PARAGRAPHS = [f"Paragraph {n} tells how the tide left pool number {n} behind." for n in range(60)]
ARTICLE = f"""<!doctype html><html><head><title>Rock pools</title><script>track()</script></head>
<body><nav><a href="/shop">Shop</a></nav><article><h1>Rock pools</h1>
<p>Start with the <a href="/tides">tide table</a> before you set out for the shore.</p>
{"".join(f"<p>{text}</p>" for text in PARAGRAPHS)}</article></body></html>"""
FEED = f"""<?xml version="1.0"?><rss version="2.0"><channel><title>Café news</title>
{"".join(f"<item><title>Story {n}</title><link>/{n}</link></item>" for n in range(5))}
</channel></rss>"""


@pytest.mark.slow
async def test_a_page_of_several_kilobytes_reaches_the_model_whole(call, site):
    url = site.add("/", ARTICLE, "text/html")
    plain, markdown = await call("wget", url=url), await call("markify", url=url)
    for reply in (plain, markdown):
        assert all(text in reply.text for text in PARAGRAPHS)
        assert "track()" not in reply.text
    assert f"[tide table]({site.url}/tides)" in markdown.text


@pytest.mark.slow
async def test_a_tiny_page_is_read_too(call, site):
    reply = await call("markify", url=site.add("/", "<b>Closed today</b>", "text/html"))
    assert reply.text.endswith("Closed today")


@pytest.mark.slow
async def test_feed(call, site):
    reply = await call("parse_feed", url=site.add("/feed", FEED, "application/rss+xml"), limit=2)
    assert "Café news (2 of 5 entries)" in reply.text
    assert f"Story 1\n{site.url}/1" in reply.text
    assert "Story 2" not in reply.text


@pytest.mark.slow
async def test_a_body_that_names_a_file_is_not_opened_as_a_feed(call, site, tmp_path):
    (tmp_path / "feed.xml").write_text(FEED, encoding="utf-8")
    reply = await call("parse_feed", url=site.add("/", str(tmp_path / "feed.xml")))
    assert "not an RSS or Atom feed" in reply.text


@pytest.mark.slow
async def test_parsing_has_a_time_cap(call, site, monkeypatch):
    monkeypatch.setattr(page_text, "MAX_SECONDS", 0.01)
    assert "seconds to parse" in (await call("wget", url=site.add("/", ARTICLE, "text/html"))).text


async def test_reading_on_gives_every_character_once(call, site):
    text = "".join(f"{n}é" for n in range(PART_CHARACTERS // 2))
    url, offset, parts = site.add("/long", text), "0", []
    while offset:
        _, part, footer = (await call("wget", url=url, offset=offset)).text.split("\n\n")
        parts.append(part)
        offset = "".join(re.findall(r"offset=(\d+)", footer))
    assert len(parts) == 3
    assert "".join(parts) == text


async def test_redirects_are_followed_and_bounded(call, site):
    site.add("/new", gzip.compress(b"Moved in"), content_encoding="gzip")
    assert "Moved in" in (await call("wget", url=site.add("/old", status=301, location="new"))).text
    loop = site.add("/loop", status=302, location="/loop")
    assert "redirected more than" in (await call("wget", url=loop)).text


@pytest.mark.parametrize("arguments", [{"method": "POST"}, {"method": "delete"}, {"body": "x"}])
async def test_the_tools_only_read(call, site, arguments):
    assert "only read" in (await call("wget", url=site.add("/"), **arguments)).text
    assert not site.requests


async def test_headers_are_sent_except_those_that_change_the_request(call, site):
    headers = {"Accept-Language": "fr", "Host": "other", "X-HTTP-Method-Override": "DELETE"}
    await call("wget", url=site.add("/", "ok"), headers=headers)
    sent = site.requests[0].headers
    assert (sent["accept-language"], sent["host"]) == ("fr", site.url.removeprefix("http://"))
    assert "x-http-method-override" not in sent


async def test_a_decompression_bomb_is_cut_at_the_cap(call, site, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", 100_000)
    url = site.add("/bomb", zlib.compress(b"a" * 30_000_000), content_encoding="deflate")
    await call("wget", url=site.add("/warm", "imports are done"))
    tracemalloc.start()
    try:
        reply = await call("wget", url=url)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "Only the first 100,000 bytes" in reply.text
    assert peak < 3_000_000


async def test_an_endless_body_is_cut_at_the_cap(call, site):
    reply = await call("wget", url=site.add("/", itertools.repeat(b"a" * 65536)))
    assert "Only the first 5,000,000 bytes" in reply.text


async def test_a_dripping_body_is_cut_at_the_time_cap(call, site, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_SECONDS", 0.2)

    def drips():
        while True:
            time.sleep(0.02)
            yield b"."

    assert "did not finish" in (await call("wget", url=site.add("/", drips()))).text


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ({"status": 404, "body": "No such pool"}, "HTTP 404. No such pool"),
        ({"kind": "application/pdf", "body": "%PDF"}, "not text (application/pdf)"),
        ({"content_encoding": "gzip", "body": "plain"}, "damaged"),
        ({"content_length": "99", "body": "cut"}, "download failed"),
    ],
)
async def test_failures_name_their_cause(call, site, page, reason):
    reply = await call("wget", url=site.add("/", **page))
    assert reply.is_error
    assert reason in reply.text


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("café".encode("utf-16"), "text/plain", "café"),
        ("café".encode("utf-8-sig"), "text/plain; charset=latin1", "café"),
        ("“café”".encode("cp1252"), "text/plain", "“café”"),
        ("<meta charset=sjis>猫".encode("sjis"), "text/html", "<meta charset=sjis>猫"),
        ("café".encode(), "text/plain; charset=zlib", "café"),
        ("déjà café".encode()[:-1], "", "déjà caf\ufffd"),
        ("café".encode(), "text/html; charset=ISO-8859-1", "café"),
        ("“café”".encode("cp1252"), "text/html; charset=ISO-8859-1", "“café”"),
        ("5 €".encode("iso-8859-15"), "text/html; charset=ISO-8859-15", "5 €"),
        ("Привет".encode("koi8-r"), "text/plain; charset=koi8-r", "Привет"),
    ],
)
def test_decoding(body, content_type, text):
    assert page_text.decode(body, content_type) == text


@given(st.binary(), st.sampled_from(["", "text/html", "text/plain; charset=idna"]))
def test_any_bytes_decode_or_are_called_binary(body, content_type):
    try:
        assert isinstance(page_text.decode(body, content_type), str)
    except ToolError:
        assert b"\0" in body
