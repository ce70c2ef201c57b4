"""A scriptable model server on a real loopback socket. It speaks all five wire protocols.

    def script(body):
        if "title" in last_text(body):
            return Answer(status=400, error="no titles today")
        return Answer(["Hel", gate, "lo"], reasoning="Hmm.")  # Or only a string.

    with FakeProvider(script) as provider:
        os.environ.update(provider.env)  # Then open vllm/scripted, ollama/scripted, ...

The `provider` fixture does the last two lines; set `provider.script` or call `provider.queue`.
"""

import json
import re
import select
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from os.path import commonprefix
from urllib.parse import urlsplit

from tests.support.fake_protocols import PROTOCOLS, Counts, last_text, prompt_text
from tests.support.whole_responses import WHOLE

__all__ = ["Answer", "FakeProvider", "last_text"]

DEFAULT_TEXT = "This is a scripted answer."


@dataclass
class Answer:
    text: str | list = ""
    """A string streams word by word. A list holds chunks, seconds to pause and Events to await."""
    reasoning: str | list = ""
    tool_calls: list = field(default_factory=list)
    """Pairs of a name and its arguments."""
    delay: float = 0
    """Seconds before each chunk."""
    usage: dict | bool = True
    """Overrides prompt, cached (None: not reported), output, cost, ...; False sends no usage."""
    cut_off: bool = False
    status: int = 200
    error: str | dict = ""
    """With status 200 it arrives inside the stream, after the text. A dict is sent as it is."""
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})
    cut: bool = False
    """Drop the connection after the text."""
    stall: bool = False
    """Go silent after the text, until the client leaves."""
    raw: list | None = None
    """Chunks of bytes to send in place of the protocol's own."""


class Body(dict):
    """A request's JSON, with the bytes that it came as in `sent`."""

    def __init__(self, sent):
        super().__init__(json.loads(sent))
        self.sent = sent


class FakeProvider:
    def __init__(self, script=None, *, models=("scripted",), window=32768, record=True, cache=8):
        self.script = script or (lambda body: DEFAULT_TEXT)
        self.models = list(models)
        self.window = window
        self.routes = {}
        """Documents by path, in place of the usual ones. An `Answer` there is sent as an error."""
        self.requests = []
        """The JSON body of every chat request, unless `record` is off."""
        self.headers = []
        self.closed_early = []
        """The bodies of the requests that the client walked away from."""
        self.connections = 0
        self.active = 0
        self.most_active = 0
        self._record = record
        self._queued = deque()
        self._prompts = deque(maxlen=cache)
        self._lock = threading.Lock()
        self._sockets = set()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        self.env = {
            "VLLM_BASE_URL": self.url,
            "OLLAMA_BASE_URL": self.origin,
            "OPENAI_BASE_URL": self.url,
            "OPENROUTER_BASE_URL": self.url,
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_BASE_URL": f"{self.origin}/v1beta",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def reset(self):
        """Forget the script, the cache and the record, for another test."""
        self.script = lambda body: DEFAULT_TEXT
        self.most_active = 0
        for kept in (self.requests, self.headers, self.closed_early, self._queued, self._prompts):
            kept.clear()

    def queue(self, *answers):
        """Give these answers to the next requests, then go back to the script."""
        self._queued.extend(answers)

    def _answer(self, body, headers):
        with self._lock:
            if self._record:
                self.requests.append(body)
                self.headers.append({name.lower(): value for name, value in headers.items()})
            answer = self._queued.popleft() if self._queued else None
        answer = self.script(body) if answer is None else answer
        answer = DEFAULT_TEXT if answer is None else answer
        return answer if isinstance(answer, Answer) else Answer(answer)

    def _count(self, body, answer):
        """Four characters make a token, and the cache holds the latest exchanges."""
        prompt = prompt_text(body)
        said, thought = (
            "".join(c for c in _chunks(part) if isinstance(c, str))
            for part in (answer.text, answer.reasoning)
        )
        with self._lock:
            shared = max((_shared(prompt, other) for other in self._prompts), default=0)
            self._prompts.append(f"{prompt}<assistant>{said}")
        counts = {
            "prompt": len(prompt) // 4 + 1,
            "cached": shared // 4,
            "output": len(said + thought) // 4 + 1,
            "reasoning": len(thought) // 4,
        }
        if answer.usage is False:
            return None
        return Counts(**counts | (answer.usage if isinstance(answer.usage, dict) else {}))

    def _note_active(self, change):
        with self._lock:
            self.active += change
            self.most_active = max(self.most_active, self.active)

    def _document(self, path):
        if path in self.routes:
            return self.routes[path]
        documents = (p.document(path, self.models, self.window) for p in PROTOCOLS)
        return next(filter(None, documents), None)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def server_bind(self):  # The inherited one waits on a name look-up.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.provider = provider = self.server.provider
        provider.connections += 1
        provider._sockets.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        provider._sockets.discard(self.connection)

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        document = self.provider._document(urlsplit(self.path).path)
        if isinstance(document, Answer):
            self._send(document.status, {"error": document.error})
        else:
            self._send(200 if document else 404, document or {"error": "no such route"})

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        if len(sent := self.rfile.read(length)) < length:
            raise ConnectionResetError("The client was killed in the middle of its request.")
        body = Body(sent)
        path = urlsplit(self.path).path
        protocol = next((p() for p in PROTOCOLS if path.endswith(p.route)), None)
        if protocol is None or path in self.provider.routes:
            self.do_GET()
            return
        self.provider._note_active(+1)
        try:
            answer = self.provider._answer(body, self.headers)
            if answer.status == 200 and protocol.route in WHOLE and not body.get("stream"):
                self._send(200, WHOLE[protocol.route](answer, self.provider._count(body, answer)))
                return
            last = self._stream(protocol, body, answer) if answer.status == 200 else b""
        except ConnectionError:
            self.provider.closed_early.append(body)
            raise
        finally:  # Before the last bytes, on which the client may send its next request.
            self.provider._note_active(-1)
        if answer.status != 200:
            self._send(answer.status, _error(protocol, answer), answer.headers)
        self.wfile.write(last)

    def _send(self, status, document, headers=None):
        content = json.dumps(document).encode()
        self._start(status, {"Content-Length": len(content), **(headers or {})})
        self.wfile.write(content)

    def _start(self, status, headers):
        self.send_response_only(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, protocol, body, answer):
        """Send all but the last bytes, and return those."""
        framing = {"Content-Type": protocol.content_type, "Transfer-Encoding": "chunked"}
        self._start(200, framing | answer.headers)
        counts = self.provider._count(body, answer)
        if answer.raw is not None:
            self._play(answer.raw, answer.delay, lambda chunk: chunk)
        else:
            self.wfile.write(_framed(protocol.start(counts)))
            self._play(_chunks(answer.reasoning), answer.delay, protocol.reasoning)
            self._play(_chunks(answer.text), answer.delay, protocol.text)
            for number, (name, arguments) in enumerate(answer.tool_calls):
                self.wfile.write(_framed(protocol.tool_call(number, name, arguments)))
        if answer.stall:
            self._wait(threading.Event())
        if answer.cut:
            self.close_connection = True
            return b""
        if answer.raw is not None:
            ending = b""
        elif answer.error:
            ending = protocol.event(_error(protocol, answer))
        else:
            ending = protocol.end(counts, answer)
        return _framed(ending) + b"0\r\n\r\n"

    def _play(self, chunks, delay, render):
        if not delay and all(isinstance(chunk, str | bytes) for chunk in chunks):
            # Still one HTTP chunk each, but one write: this thread shares the client's interpreter.
            self.wfile.write(b"".join(_framed(render(chunk)) for chunk in chunks))
            return
        for chunk in chunks:
            if isinstance(chunk, str | bytes):
                if delay:
                    self._wait(delay)
                self.wfile.write(_framed(render(chunk)))
            else:
                self._wait(chunk)

    def _wait(self, until):
        """Wait for some seconds or an Event, and notice if the client leaves meanwhile."""
        gate = until if isinstance(until, threading.Event) else None
        deadline = time.monotonic() + (600 if gate else until)
        while (left := deadline - time.monotonic()) > 0 and not (gate and gate.wait(0.005)):
            if select.select([self.connection], [], [], 0 if gate else left)[0]:
                raise ConnectionResetError


def _chunks(text):
    return re.findall(r"\s*\S+|\s+", text) if isinstance(text, str) else text


def _framed(data):
    return b"%x\r\n%s\r\n" % (len(data), data) if data else b""


def _error(protocol, answer):
    if isinstance(answer.error, dict):
        return answer.error
    return protocol.error(answer.error or "scripted failure", answer.status)


def _shared(one, other, step=4096):
    start = 0
    while start < len(one) and one[start : start + step] == other[start : start + step]:
        start += step
    tails = [one[start : start + step], other[start : start + step]]
    return min(start + len(commonprefix(tails)), len(one))  # noqa: RUF071
