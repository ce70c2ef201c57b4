from typing import Any

from django.conf import settings
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect


class SignIn(LoginView):
    template_name = "access/login.html"
    redirect_authenticated_user = True

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not settings.LOGIN_REQUIRED:
            return redirect("/")
        return super().dispatch(request, *args, **kwargs)


def login_required(request: HttpRequest) -> dict[str, bool]:
    """Tells templates whether to offer Sign out."""
    return {"login_required": settings.LOGIN_REQUIRED}
