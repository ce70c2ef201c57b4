import pytest
from django.test import Client


@pytest.fixture
def client():
    return Client(headers={"Host": "localhost"}, enforce_csrf_checks=True)


@pytest.mark.parametrize("path", ["/", "/api/strategies", "/admin/", "/static/css/notice.css"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "stranger.test"},
        {"Host": "localhost.stranger.test"},
        {"Host": "localhost:3000"},
        {"Host": ""},
        {"Origin": "http://stranger.test"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "https://localhost"},
        {"Origin": "null"},
        {"Origin": ""},
        {"X-Forwarded-For": "203.0.113.9"},
        {"Forwarded": "for=203.0.113.9"},
    ],
    ids=str,
)
def test_foreign_requests_are_refused(client, path, headers):
    response = client.get(path, headers=headers)
    assert response.status_code == 403
    assert list(response.json()) == ["error"]


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_its_own_origin_is_let_in(client, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert client.get("/static/css/notice.css", headers=headers).status_code == 200


def test_another_machine_is_refused_however_the_app_was_started(client):
    response = client.get("/", REMOTE_ADDR="203.0.113.9")
    assert "--login" in response.json()["error"]


@pytest.mark.django_db
def test_a_form_needs_its_csrf_token(client):
    response = client.post("/logout/", headers={"Accept": "text/html"})
    assert response.status_code == 403
    assert "Reload the page" in response.text


def test_the_policy_allows_nothing_inline_or_remote(client):
    policy = client.get("/nowhere")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert not any(word in policy for word in ("unsafe", "http", "*"))


@pytest.mark.django_db
def test_the_admin_link_signs_in_an_account_that_manages_runs_but_not_users(client):
    assert client.get("/admin/").status_code == 200
    user = client.get("/admin/").wsgi_request.user
    assert {name.split(".")[0] for name in user.get_all_permissions()} == {"runs"}
    assert user.has_perm("runs.delete_run")
    assert not user.has_usable_password()
    assert client.get("/admin/auth/user/").status_code == 403
