"""The Host, Origin and login checks for WebSockets, which browsers open from any origin."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, parse_cookie

from explorer.access import accounts, policy
from explorer.common.threads import in_thread


class SocketGuard:
    def __init__(self, application: Any) -> None:
        self.application = application

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        application = self.application if await _may_connect(scope) else refuse_socket
        await application(scope, receive, send)


async def refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    """Answers the handshake with 403."""
    await receive()
    await send({"type": "websocket.close"})


async def _may_connect(scope: Mapping[str, Any]) -> bool:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    client, _ = scope.get("client") or ("", "")
    _, port = scope.get("server") or ("", "")
    if policy.refusal(headers, client, str(port)):
        return False
    return not settings.LOGIN_REQUIRED or await in_thread(is_signed_in, headers)


def is_signed_in(headers: Mapping[str, str]) -> bool:
    if accounts.bearer(headers.get("authorization", "")):
        return True
    request = HttpRequest()
    cookies = parse_cookie(headers.get("cookie", ""))
    request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    return auth.get_user(request).is_authenticated
