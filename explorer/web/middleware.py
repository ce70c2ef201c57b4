"""Middleware that stays on the event loop.

Django's own classes visit a thread for each hook, although most hooks only look at headers. Those
visits add half again to the CPU time of a small request, and a tenth to the wait for a first word.
"""

from collections.abc import Callable
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponseBase
from django.middleware.common import CommonMiddleware

from explorer.common.threads import in_thread


class Middleware:
    """Base class for middleware whose hooks never block, and so need no thread."""

    sync_capable = True
    async_capable = True

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response
        self.is_async = iscoroutinefunction(get_response)
        if self.is_async:
            markcoroutinefunction(self)

    def __call__(self, request: HttpRequest) -> Any:
        if self.is_async:
            return self.call_async(request)
        return self.after(request, self.before(request) or self.get_response(request))

    async def call_async(self, request: HttpRequest) -> HttpResponseBase:
        return self.after(request, self.before(request) or await self.get_response(request))

    def before(self, request: HttpRequest) -> HttpResponseBase | None:
        """A response that stands in for the view's, if any."""
        return None

    def after(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        return response


class _OnTheLoop:
    """Runs the hooks of one of Django's classes directly, unless they have something to save."""

    def has_to_save(self, request: Any) -> bool:
        return False

    async def __acall__(self: Any, request: HttpRequest) -> Any:
        response = self.process_request(request) or await self.get_response(request)
        if not hasattr(self, "process_response"):
            return response
        if self.has_to_save(request):
            return await in_thread(self.process_response, request, response)
        return self.process_response(request, response)


class Sessions(_OnTheLoop, SessionMiddleware):
    def has_to_save(self, request: Any) -> bool:
        return bool(request.session.modified)


class Common(_OnTheLoop, CommonMiddleware):
    pass


class Authentication(_OnTheLoop, AuthenticationMiddleware):
    pass


class Messages(_OnTheLoop, MessageMiddleware):
    def has_to_save(self, request: Any) -> bool:
        return bool(request._messages.used or request._messages.added_new)
