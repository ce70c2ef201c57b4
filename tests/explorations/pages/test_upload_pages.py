import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from explorer.explorations.models import SourceSession
from explorer.explorations.pages import uploads as pages
from explorer.explorations.sync import uploads
from explorer.explorations.sync.syncer import sync
from tests.support.exports import chatgpt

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
