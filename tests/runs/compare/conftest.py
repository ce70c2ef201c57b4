import pytest

from tests.support.comparisons import PageRun, reader


@pytest.fixture
def run(app, model):
    """Three turns, each of which names a port."""
    model.script = reader
    run = PageRun.with_ports(app)
    model.requests.clear()
    return run
