"""Driving runs over the HTTP API of a real server."""

import json
import threading
import time

from fanout import DEFAULT_PROBES
from tests.support.fake_provider import last_text

ANNOTATION_QUESTIONS = {probe.question: probe.id for probe in DEFAULT_PROBES if probe.question}


def probe_of(body):
    """The id of the default annotation that a request asks, if it is one."""
    return ANNOTATION_QUESTIONS.get(last_text(body))


def sse_events(response):
    buffer = b""
    for chunk in response.iter_bytes():
        *frames, buffer = (buffer + chunk).split(b"\n\n")
        for frame in frames:
            assert frame.startswith(b"data: "), frame
            yield json.loads(frame[6:])


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return outcome


class ApiRun:
    def __init__(self, server, **settings):
        self.server = server
        response = server.client.post("/api/runs", json=settings)
        assert response.status_code == 200, response.text
        self.created = response.json()
        self.id = self.created["id"]

    @property
    def path(self):
        return f"/api/runs/{self.id}"

    @property
    def url(self):
        return f"{self.server.url}/runs/{self.id}"

    def get(self, **query):
        return self.server.client.get(self.path, params=query).json()

    def post(self, action, **body):
        return self.server.client.post(f"{self.path}/{action}", json=body)

    def context(self):
        return self.server.client.get(f"{self.path}/context").json()["messages"]

    def events(self, text, **query):
        request = {"json": {"text": text}, "params": query}
        with self.server.client.stream("POST", f"{self.path}/ask", **request) as response:
            assert response.status_code == 200, response.read()
            yield from sse_events(response)

    def ask(self, text):
        """Every event of the turn."""
        return list(self.events(text))

    def ask_until(self, text, kind):
        """Ask, and hang up at the first event of this kind. The turn goes on."""
        events = self.events(text)
        found = next(event for event in events if event["type"] == kind)
        events.close()
        return found

    def settled(self):
        """The run, once its newest turn has ended."""
        wait_until(lambda: self.get()["turns"][-1]["status"] not in ("answering", "probing"))
        return self.get()


class Gate(threading.Event):
    """Holds a scripted answer until the test opens it, or ends."""

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.set()


def ask_in(page, question):
    field = page.get_by_role("textbox", name="Question", exact=True)
    field.fill(question)
    field.press("Control+Enter")
