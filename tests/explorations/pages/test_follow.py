"""What an open page polls, and what a reload shows, as a session's file changes."""

import pytest
from django.utils import timezone
from filelock import FileLock

from explorer.common.data_folder import data_dir
from explorer.explorations.models import SourceSession
from explorer.explorations.sync import background, watch
from explorer.explorations.sync.syncer import sync
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.django_db


@pytest.fixture
def log(monkeypatch):
    """A session that the server's first sync has read."""
    (log := ClaudeLog().turn("Fix the cart")).write()
    sync()
    done = background.SyncJob()
    done.finished_at = done.true_at = timezone.now()
    monkeypatch.setattr(background, "_latest", done)
    monkeypatch.setattr(watch, "_REST", -1)
    monkeypatch.setattr(watch, "_next_look", 0)
    return log


@pytest.fixture
def get(client):
    return lambda path: client.get(path, headers={"Host": "localhost"})


def address(tab=""):
    return SourceSession.objects.get(title="Fix the cart").get_absolute_url() + tab


@pytest.mark.parametrize(
    "tab",
    ["", "/overview", "/beats", "/phases", "/facts", "/diff", "/transcript", "/compactions"],
)
def test_a_reload_of_any_tab_reads_what_was_appended(log, get, tab):
    log.turn("Now the tax").write()
    page = get(address(tab)).text

    assert "Newest beat: 2" in page
    assert f'data-mark="{get(address("/follow")).json()["mark"]}"' in page


def test_the_lists_mark_changes_with_a_new_file_and_only_then(log, get):
    mark = get("/explorations/follow").json()["mark"]
    assert f'data-mark="{mark}"' in get("/explorations/").text
    assert get("/explorations/follow").json()["mark"] == mark

    ClaudeLog("other").turn("Mend the login").write()

    assert get("/explorations/follow").json()["mark"] != mark
    assert "Mend the login" in get("/explorations/").text


def test_during_another_sync_a_page_does_not_wait_and_claims_nothing(log, get):
    synced = background.latest_sync().true_at
    log.turn("Now the tax").write()
    with FileLock(data_dir() / "sync.lock"):
        assert "Catching up" in get(address()).text
        get("/explorations/follow")
        assert background.latest_sync().true_at == synced

    assert "Catching up" not in get(address()).text


def test_a_file_that_is_being_rewritten_costs_nothing(log, get):
    path = log.write()
    path.write_text("")
    assert "Fix the cart" in get(address("/transcript")).text

    path.write_bytes(log.turn("Now the tax").write().read_bytes()[:-40])
    assert "Now the tax" in get(address("/transcript")).text
