"""--login, against the real process."""

import re

import pytest
from django.conf import settings as live_settings
from playwright.sync_api import expect

from explorer.server import serve
from tests.server import wire

pytestmark = pytest.mark.slow


def first_login(server):
    text = (server.data_dir / "first-login.txt").read_text()
    return dict(line.split() for line in text.splitlines())


def test_the_first_start_hands_over_a_token_outside_the_log(unstarted):
    unstarted.args = ["--login"]
    server = unstarted.start()
    login = first_login(server)
    assert login["Password"] not in server.output
    assert login["Token"] not in server.output
    token = {"Authorization": f"Bearer {login['Token']}"}
    assert server.client.get("/api/strategies").status_code == 401
    assert server.client.get("/api/strategies", headers=token).status_code == 200
    assert wire.socket_status(server, "/ws/runs/any") == 403
    assert wire.socket_status(server, "/ws/runs/any", **token) == 101
    stranger = {**token, "Host": f"stranger.test:{server.port}"}
    assert server.client.get("/api/strategies", headers=stranger).status_code == 403

    large = {"Content_Type": "multipart/form-data; boundary=x", "Content_Length": 60_000_000}
    with wire.send(server, "/explorations/upload", "POST", **large) as stream:
        assert wire.status(stream) == 401  # With none of the body sent.
    padded = [b"{", b" " * 1_000_000, b"}"]
    assert server.client.post("/api/runs", content=iter(padded)).text.count("Sign in first") == 1
    assert server.client.post("/api/runs", content=iter(padded), headers=token).is_success


@pytest.mark.django_db(transaction=True)
def test_any_address_but_loopback_forces_the_login(settings, monkeypatch):
    settings.LOGIN_REQUIRED, settings.ALLOWED_HOSTS = False, ["localhost"]
    seen = []
    # No port is opened: a test must not put a server on the network.
    monkeypatch.setattr(
        "explorer.server.lifetime._listen", lambda *_: seen.append(live_settings.LOGIN_REQUIRED)
    )
    for host in ("127.0.0.1", "::1", "0.0.0.0"):
        serve(host=host, port=0)
    assert seen == [False, False, True]


def test_the_deployment_check_is_clean_behind_https(unstarted):
    env = {"CONTEXT_EXPLORER_URL": "https://explorer.test"}
    result = unstarted.run("check", "--deploy", "--fail-level", "WARNING", env=env)
    assert "no issues (0 silenced)" in result.stdout, result.stderr


@pytest.mark.browser
def test_signing_in_asking_and_signing_out(unstarted, page):
    unstarted.args = ["--login"]
    server = unstarted.start()
    page.goto(server.url)
    for field in ("Username", "Password"):
        page.get_by_label(field).fill(first_login(server)[field])
    page.get_by_role("button", name="Sign in").click()
    page.locator("textarea[name=text]").fill("Hello?")
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.get_by_text("This is a scripted answer.").first).to_be_visible()
    cookies = "; ".join(f"{each['name']}={each['value']}" for each in page.context.cookies())
    assert wire.socket_status(server, "/ws/runs/any", Cookie=cookies) == 101
    for path in ("/admin/", "/admin/auth/user/", "/admin/auth/user/1/change/", "/"):
        assert page.goto(server.url + path).ok
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url(re.compile("/login/"))
    assert wire.socket_status(server, "/ws/runs/any", Cookie=cookies) == 403
