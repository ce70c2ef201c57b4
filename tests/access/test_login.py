import io
import json
import sys

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from explorer.access import accounts, attempts

pytestmark = pytest.mark.django_db


def account(*arguments):
    call_command("account", *arguments, "--json", stdout=(output := io.StringIO()))
    return json.loads(output.getvalue())


def api_status(client, token):
    return client.get("/api/nowhere", headers={"Authorization": f"Bearer {token}"}).status_code


@pytest.fixture(autouse=True)
def login(settings):
    settings.LOGIN_REQUIRED = True
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    yield
    attempts.failures.storage.reset()


@pytest.mark.parametrize("path", ["/", "/admin/", "/admin/login/", "/nowhere"])
def test_pages_lead_to_the_login(client, path):
    assert client.get(path).url == f"/login/?next={path}"


def test_htmx_is_told_to_reload(client):
    response = client.get("/", headers={"HX-Request": "true"})
    assert (response.status_code, response["HX-Refresh"]) == (401, "true")


def test_signing_in_and_out(client):
    ada = account("ada")
    assert "do not match" in client.post("/login/", {**ada, "password": "guess"}).text
    assert client.post("/login/", {**ada, "next": "//stranger.test"}).url == "/"
    assert client.get("/admin/").status_code == 200
    assert client.get("/admin/auth/user/").status_code == 403
    client.post("/logout/")
    assert client.get("/admin/").status_code == 302


def guess(client, times, name="ada", path="/login/", **request):
    for _ in range(times):
        response = client.post(path, {"username": name, "password": "a guess"}, **request)
    return response


def test_wrong_passwords_are_logged_and_then_even_the_right_one_is_refused(client, caplog):
    ada = account("ada")
    assert guess(client, 9).status_code == guess(client, 1, "my-secret").status_code == 200
    assert caplog.messages.count("Wrong password for ada from 127.0.0.1.") == 9
    refused = client.post("/login/", ada, headers={"X-Forwarded-For": "203.0.113.9"})
    assert (refused.status_code, "in 15 minutes" in refused.text) == (429, True)
    assert "my-secret" not in caplog.text
    assert client.post("/login/", ada, REMOTE_ADDR="192.0.2.7").url == "/"


def test_the_admins_form_has_the_same_limit(client):
    ada = account("ada")
    client.post("/login/", account("bob"))
    guess(client, 10, path="/admin/login/")
    assert "Too many wrong passwords" in client.post("/admin/login/", ada).text


def test_behind_the_proxy_each_visitor_is_counted_apart(client, settings):
    settings.PUBLIC_URL = "https://explorer.test"
    ada = account("ada")

    def via(*addresses):
        return {"headers": {"X-Forwarded-For": ", ".join(addresses)}}

    guess(client, 10, **via("203.0.113.9"))
    assert client.post("/login/", ada, **via("192.0.2.7", "203.0.113.9")).status_code == 429
    assert client.post("/login/", ada, **via("192.0.2.7")).url == "/"


def test_many_addresses_cannot_keep_guessing_at_one_account(client):
    ada = account("ada")
    for number in range(5):
        assert guess(client, 10, REMOTE_ADDR=f"192.0.2.{number}").status_code == 200
    assert "in 60 minutes" in client.post("/login/", ada).text


def test_the_api_takes_a_current_token_only(client):
    token = account("ada")["token"]
    assert account("ada", "--token")["token"] == token
    assert api_status(client, token) == 404
    for wrong in ("", token[:-1], "ce_999_00", "ce_" + "9" * 99 + "_00", "é"):
        assert api_status(client, wrong) == 401
    fresh = account("ada", "--reset")["token"]
    assert (api_status(client, token), api_status(client, fresh)) == (401, 404)
    User.objects.update(is_active=False)
    assert api_status(client, fresh) == 401


def test_a_session_from_before_the_login_counts_for_nothing(client, settings):
    settings.LOGIN_REQUIRED = False
    assert client.get("/admin/").status_code == 200
    settings.LOGIN_REQUIRED = True
    assert client.get("/admin/").status_code == 302


def test_a_proxy_and_its_public_origin_are_let_in(client, settings):
    settings.PUBLIC_URL = "https://explorer.test"
    headers = {"X-Forwarded-For": "203.0.113.9", "Origin": "https://explorer.test"}
    assert client.get("/login/", headers=headers).status_code == 200
    assert client.get("/login/", headers={"Origin": "https://stranger.test"}).status_code == 403


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["ada"], "--reset"),
        (["bob", "--token"], "no account"),
        (["local"], "Pick another"),
        (["two words"], "valid username"),
    ],
)
def test_account_refuses(arguments, reason):
    account("ada")
    with pytest.raises(CommandError, match=reason):
        account(*arguments)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_only_its_owner_can_read_the_first_password(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    accounts.User.objects.all().delete()
    accounts.ensure_first_account()
    assert (tmp_path / "first-login.txt").stat().st_mode & 0o777 == 0o600
