"""One real server and one scripted provider, shared by the tests that need only their own runs."""

import pytest

from tests.support.fake_provider import FakeProvider
from tests.support.server import Server


@pytest.fixture(scope="session")
def _shared_provider():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture(scope="session")
def _shared_server(_shared_provider, tmp_path_factory):
    env = _shared_provider.env | {"OPENROUTER_API_KEY": "test-key"}
    with Server(tmp_path_factory.mktemp("app"), env) as server:
        yield server


@pytest.fixture
def model(_shared_provider):
    """The provider behind `app`, with no script and no record of earlier tests."""
    _shared_provider.reset()
    return _shared_provider


@pytest.fixture
def app(_shared_server, model):
    earlier = len(_shared_server.output)
    yield _shared_server
    assert "Traceback" not in (logged := _shared_server.output[earlier:]), logged
