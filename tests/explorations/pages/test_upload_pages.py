import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from filelock import FileLock

from explorer.explorations.models import SourceSession
from explorer.explorations.pages import uploads as pages
from explorer.explorations.sync import uploads
from explorer.explorations.sync.syncer import sync
from tests.support.comparisons import press
from tests.support.exports import chatgpt
from tests.support.runs import wait_until

pytestmark = pytest.mark.django_db


def send(client, *records):
    file = SimpleUploadedFile("export", json.dumps(records).encode())
    return client.post("/explorations/upload", {"files": [file]}).text


def posted_to(page):
    return re.search(r'hx-post="([^"]+)"', page)[1]


def test_a_file_that_was_read_in_part_says_so_and_can_be_deleted(client):
    assert "was not read whole. Records skipped: 1 of" in send(client, chatgpt("a", "one"), {})

    listed = client.get("/explorations/uploads").text
    assert "There are none" in client.post(posted_to(listed)).text
    assert not SourceSession.objects.exists()


def test_a_large_file_is_left_to_the_sync_job(client, monkeypatch):
    starts = []
    monkeypatch.setattr(uploads, "_LARGE_BYTES", 10)
    monkeypatch.setattr(pages, "on_loop", starts.append)

    page = send(client, chatgpt("a", "one"), chatgpt("b", "two"))
    assert (starts, SourceSession.objects.count()) == ([pages.start_sync], 0)
    assert "Reading export" in page

    sync()
    assert "Added 2 sessions" in client.post(posted_to(page)).text


def test_a_large_upload_is_deleted_after_the_request_is_answered(app, tmp_path):
    (path := tmp_path / "large.json").write_text(json.dumps([chatgpt("a", "one")]) + " " * 2**21)
    assert app.run("sessions", "add", path).returncode == 0

    def listed():
        return app.client.get("/explorations/uploads").text

    with FileLock(app.data_dir / "sync.lock"):
        assert "Deleting, with 1 session to go" in press(app, posted_to(listed())).text
    wait_until(lambda: "There are none" in listed())
    assert not list(app.data_dir.glob("uploads/*"))
