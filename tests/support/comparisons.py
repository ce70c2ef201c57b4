"""A conversation with literals to lose, a model that can only read, and the page's buttons."""

import json
import re

from tests.support.fake_provider import last_text
from tests.support.runs import ApiRun, wait_until

PORTS = {"billing": 8471, "search": 9312, "mailer": 7755}
SUMMARY = "They set up some services. The billing service listens on port 8471."
PADDING = "It has been running well and nobody wants to change how it is deployed. " * 8

_PORT = re.compile(r"The (\w+) service listens on port (\d+)")


def said(service):
    return f"The {service} service listens on port {PORTS[service]}. {PADDING}"


def reader(body):
    """Writes quiz questions on ports, and knows a port only while its context holds it."""
    asked = last_text(body)
    if "response_format" in body or "format" in body:
        found = _PORT.search(asked)
        if found and "quiz" in json.dumps(body["messages"]):
            return json.dumps({"question": f"Which port has {found[1]}?", "answer": found[2]})
        return json.dumps({"summary": SUMMARY})
    if found := re.search(r"Which port has (\w+)\?", asked):
        port = str(PORTS[found[1]])
        return f"It is {port}." if port in json.dumps(body["messages"]) else "unknown"
    return "Noted." if _PORT.match(asked) else SUMMARY


class PageRun(ApiRun):
    """A run that is also driven through the page's own requests."""

    @classmethod
    def with_ports(cls, server, **settings):
        run = cls(server, useTools=False, **settings)
        for service in PORTS:
            run.ask(said(service))
        return run

    def read(self, path="", **query):
        response = self.server.client.get(f"/runs/{self.id}{path}", params=query)
        assert response.status_code == 200, response.text
        return response.text

    def press(self, path, status=None, **form):
        response = press(self.server, f"/runs/{self.id}{path}", **form)
        expected = response.status_code == status if status else response.status_code < 400
        assert expected, (response.status_code, response.text)
        return response

    def compared(self, index=2):
        """The comparison page, once its work has ended."""
        path = f"/turns/{index}/compare"
        wait_until(lambda: 'id="watched"' not in self.read(f"{path}/progress"))
        return self.read(path)

    def context_text(self):
        return json.dumps(self.context())


def press(server, path, **form):
    client = server.client
    if "csrftoken" not in client.cookies:
        client.get("/")
    headers = {"X-CSRFToken": client.cookies["csrftoken"], "HX-Request": "true"}
    return client.post(path, data=form, headers=headers)


def words(html):
    return " ".join(re.sub(r"<[^>]*>", " ", html).split())
