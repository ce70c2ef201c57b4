from typing import Any

from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect


class SignIn(LoginView):
    template_name = "access/login.html"
    redirect_authenticated_user = True

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not settings.LOGIN_REQUIRED:
            return redirect("/")
        return super().dispatch(request, *args, **kwargs)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        is_limited = form.has_error(NON_FIELD_ERRORS, "too_many")
        context = self.get_context_data(form=form, is_limited=is_limited)
        return self.render_to_response(context, status=429 if is_limited else 200)


def login_required(request: HttpRequest) -> dict[str, bool]:
    """Tells templates whether to offer Sign out."""
    return {"login_required": settings.LOGIN_REQUIRED}
