import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from compaction import ToolCall
from explorer.tools import addresses, run_tool


@pytest.fixture
def call():
    async def call(name, **arguments):
        return await run_tool(ToolCall("call-1", name, json.dumps(arguments)))

    return call


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """The only names that resolve. An answer may be a function, to change between look-ups."""
    answers = {"site.test": ["127.0.0.1"]}

    async def resolve(host, port):
        if host not in answers:
            raise OSError("no such host")
        return answers[host]() if callable(answers[host]) else answers[host]

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setenv(addresses.ALLOW_VARIABLE, "site.test")
    return answers


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://site.test:{self.server_port}"
        self.pages = {}
        self.requests = []

    def add(self, path, body=b"", kind="text/plain", status=200, **headers):
        """`body` is text, bytes or an iterable of bytes."""
        body = body.encode() if isinstance(body, str) else body
        self.pages[path] = (status, {"content_type": kind, **headers}, body)
        return self.url + path

    def handle_error(self, request, client_address):
        """A tool that has read enough hangs up."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        status, headers, body = self.server.pages[self.path]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        for piece in [body] if isinstance(body, bytes) else body:
            self.wfile.write(piece)

    do_HEAD = do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def tls():
    return None


@pytest.fixture
def site(tls):
    with Site() as site:
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()
