"""The parts of the Django project that need no process."""

import os
import sqlite3
import stat
import sys
import tracemalloc
from urllib.parse import urlencode

import pytest
from django.conf import settings
from django.core.exceptions import BadRequest
from django.db import connection
from django.http import QueryDict
from django.templatetags.static import static
from django.urls import path
from django.utils.module_loading import import_string
from hypothesis import given
from hypothesis import strategies as st

from explorer import urls
from explorer.common import limits, startup
from explorer.web.handler import parse_form

handler404, handler500 = urls.handler404, urls.handler500


def write(request):
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE filler AS SELECT zeroblob(9000000)")


urlpatterns = [path("api/write", write), path("write", write), path("bug", lambda request: 1 / 0)]


def test_no_middleware_is_sync_only():
    assert all(import_string(name).async_capable for name in settings.MIDDLEWARE)


@given(st.lists(st.tuples(st.text(), st.text("\\x%+&=u4 é猫\n"))), st.sampled_from(["", "\\="]))
def test_a_large_form_reads_as_django_would_read_it(fields, unescaped):
    body = urlencode(fields, safe=unescaped).encode()
    assert parse_form(body) == QueryDict(body)


def test_a_broken_escape_in_a_large_form_is_a_bad_request():
    with pytest.raises(BadRequest):
        parse_form(b"text=100%")


def test_a_form_takes_a_few_times_its_size_to_read():
    body = b"text=" + b"%C3%A9" * (limits.MIB // 2)
    tracemalloc.start()
    try:
        assert parse_form(body)["text"] == "é" * (limits.MIB // 2)
        assert tracemalloc.get_traced_memory()[1] < 8 * len(body)
    finally:
        tracemalloc.stop()


def test_a_static_file_is_kept_only_under_its_current_version(client):
    assert "immutable" in client.get(static("css/base.css"))["Cache-Control"]
    assert client.get("/static/css/base.css?v=earlier")["Cache-Control"] == "no-cache"


def test_static_files_are_revalidated(client):
    first = client.get("/static/css/notice.css")
    assert first["Content-Type"] == 'text/css; charset="utf-8"'
    assert "Access-Control-Allow-Origin" not in first
    again = client.get("/static/css/notice.css", headers={"If-None-Match": first["ETag"]})
    assert (again.status_code, b"".join(again)) == (304, b"")


@pytest.mark.parametrize("name", ["../pyproject.toml", "%2e%2e/manage.py", "css", "", "a%00b"])
def test_nothing_else_is_served_as_a_static_file(client, name):
    assert client.get(f"/static/{name}").status_code == 404


def test_not_found_suits_its_reader(client):
    assert client.get("/api/x").json() == {"error": "No route for GET /api/x"}
    assert client.get("/x", headers={"HX-Request": "true"}).text.startswith("There is no page")
    page = client.get("/<b>", headers={"Accept": "text/html"}).text
    assert "Nothing here" in page
    assert "/&lt;b&gt;" in page


@pytest.mark.urls(__name__)
def test_a_bug_shows_no_traceback(client):
    client.raise_request_exception = False
    response = client.get("/bug", headers={"Accept": "text/html"})
    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert "ZeroDivision" not in response.text


@pytest.mark.urls(__name__)
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("pragma", "reason"),
    [("max_page_count=1", "is full"), ("query_only=1", "read-only"), ("busy_timeout=0", "locked")],
)
def test_a_storage_fault_is_explained(client, pragma, reason):
    other = sqlite3.connect(connection.settings_dict["NAME"])
    try:
        if reason == "locked":
            other.execute("BEGIN IMMEDIATE")
        connection.cursor().execute(f"PRAGMA {pragma}")
        api, htmx = client.get("/api/write"), client.get("/write", headers={"HX-Request": "true"})
    finally:
        other.close()
        connection.close()
    assert api.status_code == htmx.status_code == 503
    assert reason in api.json()["error"]
    assert htmx.text == api.json()["error"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_env_files_are_read_however_they_were_saved(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(os, "environ", {**os.environ, "SET": "already"})
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_bytes('FIRST=é\r\n\r\nexport SECOND="a b"\r\nSET=no'.encode(encoding))
    startup.configure()
    assert [os.environ[name] for name in ("FIRST", "SECOND", "SET")] == ["é", "a b", "already"]


def test_the_data_folder_is_private_and_keeps_its_key(tmp_path):
    tmp_path.chmod(0o755)
    key = startup.open_data_dir(tmp_path)
    assert startup.open_data_dir(tmp_path) == key != startup.open_data_dir(tmp_path / "other")
    if sys.platform != "win32":
        modes = [stat.S_IMODE(each.stat().st_mode) for each in (tmp_path, tmp_path / "secret-key")]
        assert modes == [0o700, 0o600]
