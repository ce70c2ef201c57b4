"""Error responses, each in the form that its reader can use: JSON, plain text or a page."""

import sys
from http import HTTPStatus

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import Resolver404

from explorer.common import limits
from explorer.common.consent import Unagreed
from explorer.common.database import storage_fault
from explorer.common.errors import EXPLAINED, as_refusal
from explorer.web.middleware import Middleware

_TITLES = {
    400: "That request could not be read",
    403: "That is not allowed",
    404: "Nothing here",
    413: "That is too large",
    500: "Something went wrong",
    503: "The data folder needs attention",
}


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def _reads_json(request: HttpRequest) -> bool:
    headers = request.headers
    from_browser = "HX-Request" in headers or "text/html" in headers.get("Accept", "")
    return is_api(request) or not from_browser


def _is_navigation(request: HttpRequest) -> bool:
    return "HX-Request" not in request.headers and "text/html" in request.headers.get("Accept", "")


def error_response(
    request: HttpRequest, status: int, message: str, *, page: bool = True
) -> HttpResponse:
    if _reads_json(request):
        return JsonResponse({"error": message}, status=status)
    if "HX-Request" in request.headers or not page:
        return HttpResponse(message, "text/plain; charset=utf-8", status=status)
    title = _TITLES.get(status) or HTTPStatus(status).phrase
    # Rendered without the request, so that it needs nothing from a database that may be down.
    text = render_to_string("error.html", {"status": status, "title": title, "message": message})
    return HttpResponse(text, status=status)


def too_large(limit: int) -> str:
    return f"The request is over the limit of {limit // limits.MIB} MiB. Send less at a time."


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        return error_response(request, 413, too_large(limits.REQUEST_BYTES))
    if isinstance(exception, TooManyFieldsSent | TooManyFilesSent):
        return error_response(request, 413, "The form has too many parts. Send fewer at a time.")
    return error_response(request, 400, "The request is malformed. Reload the page and try again.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 403, str(exception) or "This account may not do that.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_response(
        request,
        403,
        "The page's CSRF token is missing or out of date, so nothing was changed. "
        "Reload the page and try again. Cookies must be allowed for this address.",
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not isinstance(exception, Resolver404):
        return error_response(request, 404, str(exception) or "It may have been deleted.")
    if _reads_json(request):
        return error_response(request, 404, f"No route for {request.method} {request.path}")
    return error_response(request, 404, f"There is no page at {request.path}. Check the address.")


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if error and (fault := storage_fault(error)):
        return error_response(request, 503, fault)
    return error_response(
        request, 500, "Context Explorer hit a bug. The terminal that runs it shows the details."
    )


class ExplainedErrors(Middleware):
    """Answers for a view that raised one of `common.errors`, or found the database unusable."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, EXPLAINED):
            fault = storage_fault(error)
            return error_response(request, 503, fault) if fault else None
        status = as_refusal(error).status
        if isinstance(error, Unagreed):
            return HttpResponse(render_to_string("consent_dialog.html", error.shown), status=status)
        if is_api(request) or status == HTTPStatus.NOT_FOUND or _is_navigation(request):
            return error_response(request, status, str(error))
        # The page shows plain text beside what was pressed.
        return HttpResponse(str(error), "text/plain; charset=utf-8", status)
