"""Too much in, too much out, and sockets from elsewhere, against the real process."""

import itertools
import json
import sys
import time
from pathlib import Path

import pytest

from explorer.common import limits
from tests.server import wire
from tests.support.server import Server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = [sys.executable, "-P", Path(__file__).with_name("flood_server.py")]
    with Server(tmp_path_factory.mktemp("traffic"), command=command) as server:
        yield server
    assert "Traceback" not in server.output


@pytest.mark.parametrize(
    ("kind", "limit"),
    [("application/json", limits.REQUEST_BYTES), ("multipart/form-data", limits.UPLOAD_BYTES)],
)
def test_too_large_a_request_is_refused_before_its_body_is_sent(server, kind, limit):
    headers = {"Content_Type": kind, "Content_Length": limit + 1, "Expect": "100-continue"}
    with wire.send(server, "/api/runs", "POST", **headers) as stream:
        assert wire.status(stream) == 413
        assert f"{limit // limits.MIB} MiB" in json.loads(stream.read1())["error"]


def test_a_body_of_no_stated_length_is_held_to_the_limit(server):
    pieces = itertools.repeat(b"x" * limits.MIB, limits.REQUEST_BYTES // limits.MIB + 1)
    response = server.client.post("/measure", content=pieces)
    assert (response.status_code, response.headers["content-type"]) == (413, "text/plain")


def test_the_longest_question_fits_in_a_form(server):
    response = server.client.post("/measure", data={"text": "é" * (limits.QUESTION_BYTES // 2)})
    assert response.json() == {"text": limits.QUESTION_BYTES}


def test_an_upload_may_be_larger_than_a_request(server):
    size = limits.REQUEST_BYTES + limits.MIB
    assert server.client.post("/measure", files={"file": b"x" * size}).json() == {"file": size}


@pytest.mark.parametrize("connect", [wire.send, wire.open_socket])
def test_a_stalled_reader_holds_its_writer_and_is_dropped(server, connect):
    before = server.client.get("/progress").json()
    with connect(server, "/flood"):
        deadline = time.monotonic() + 30
        while (after := server.client.get("/progress").json())["ended"] == before["ended"]:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    # The system's own socket buffers take a few megabytes.
    assert after["written"] - before["written"] < 30 * limits.MIB


def test_a_reader_that_pauses_loses_nothing(server):
    with server.client.stream("GET", "/flood") as response:
        time.sleep(0.5)
        received = itertools.accumulate(map(len, response.iter_raw()))
        assert any(total > 40 * limits.MIB for total in received)


def test_the_largest_socket_message_arrives_whole_even_at_a_slow_reader(server):
    """The second message waits for longer than a stall may last, while the first one moves."""
    with wire.open_socket(server, "/large") as stream:
        assert wire.status(stream) == 101
        assert int.from_bytes(stream.read(10)[2:]) == limits.SOCKET_MESSAGE_BYTES
        for _ in range(limits.SOCKET_MESSAGE_BYTES // limits.MIB):
            assert len(stream.read(limits.MIB)) == limits.MIB
            time.sleep(0.04)
        assert stream.read(5) == b"\x81\x03end"


def test_sockets_check_host_and_origin(server):
    assert wire.socket_status(server, "/ws/runs/any") == 101
    assert wire.socket_status(server, "/ws/runs/any", Origin=server.url) == 101
    assert wire.socket_status(server, "/ws/nowhere") == 403
    for headers in (
        {"Origin": f"http://127.0.0.1:{server.port + 1}"},
        {"Origin": "null"},
        {"Host": f"stranger.test:{server.port}", "Origin": f"http://stranger.test:{server.port}"},
        {"X_Forwarded_For": "203.0.113.9"},
    ):
        assert wire.socket_status(server, "/ws/runs/any", **headers) == 403, headers
