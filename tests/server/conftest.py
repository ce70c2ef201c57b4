import pytest

from tests.support.server import Server


@pytest.fixture
def unstarted(tmp_path, provider):
    server = Server(tmp_path, provider.env)
    yield server
    if server.process:
        server.stop()


@pytest.fixture
def server(unstarted):
    return unstarted.start()
