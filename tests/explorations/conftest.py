import pytest

from explorer.explorations.sync import background


@pytest.fixture(autouse=True)
def no_earlier_sync(monkeypatch):
    """The process remembers its last sync, and pages show that one's error."""
    monkeypatch.setattr(background, "_latest", background.SyncJob())
