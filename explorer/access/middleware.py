"""Middleware that checks the Host, the Origin and the login on pages and the API."""

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse

from explorer.access import accounts, policy
from explorer.common.threads import in_thread
from explorer.web.error_pages import error_response, is_api
from explorer.web.middleware import Middleware

_HEADERS = {
    # A remote image in an answer would carry the conversation away in its address.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard(Middleware):
    """Refuses a foreign Host or Origin, and tells the browser what a page may load."""

    def before(self, request: HttpRequest) -> HttpResponseBase | None:
        meta = request.META
        headers = {name.lower(): value for name, value in request.headers.items()}
        headers.setdefault("host", meta["SERVER_NAME"])
        reason = policy.refusal(headers, meta.get("REMOTE_ADDR", ""), meta["SERVER_PORT"])
        # No page: its stylesheet would be refused too.
        return error_response(request, 403, reason, page=False) if reason else None

    def after(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        for name, value in _HEADERS.items():
            response.setdefault(name, value)
        return response


class Login(Middleware):
    """Requires an account under --login. Without it, signs the admin's visitor in."""

    async def call_async(self, request: HttpRequest) -> HttpResponseBase:
        has_work = settings.LOGIN_REQUIRED or _opens_admin(request)
        refusal = await in_thread(self.before, request) if has_work else None
        response: HttpResponseBase = refusal or await self.get_response(request)
        return response

    def before(self, request: HttpRequest) -> HttpResponseBase | None:
        if not settings.LOGIN_REQUIRED:
            if _opens_admin(request) and not request.user.is_staff:
                auth.login(request, accounts.local_account())
            return None
        if request.user.is_authenticated or request.path == reverse("login"):
            return None
        if is_api(request):
            return _without_token(request)
        if "HX-Request" in request.headers:
            headers = {"HX-Refresh": "true"}  # The reloaded page leads to the login and back.
            return HttpResponse("Sign in again.", "text/plain", status=401, headers=headers)
        return redirect_to_login(request.get_full_path())


def _opens_admin(request: HttpRequest) -> bool:
    return request.method in ("GET", "HEAD") and request.path.startswith("/admin/")


def _without_token(request: HttpRequest) -> HttpResponse | None:
    if accounts.bearer(request.headers.get("Authorization", "")):
        return None
    response = error_response(
        request,
        401,
        "Send `Authorization: Bearer TOKEN`. `context-explorer account NAME --token` prints it.",
    )
    response["WWW-Authenticate"] = "Bearer"
    return response
