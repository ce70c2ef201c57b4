"""Static files, served from where they are installed, with no collectstatic step."""

import mimetypes
import os
from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.exceptions import SuspiciousFileOperation
from django.core.files.storage import Storage
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import http_date

from explorer.web.middleware import Middleware

# Python's own table, because the Windows registry often has the wrong type for .js.
_TYPES = {**mimetypes.types_map, ".js": "text/javascript", ".woff2": "font/woff2"}


class StampedStorage(Storage):
    """`{% static %}` names a file's version, so a browser need not ask whether it has changed."""

    def url(self, name: str | None) -> str:
        path = _find(name or "")
        version = f"?v={_stamp(path.stat())}" if path else ""
        return f"{settings.STATIC_URL}{quote(name or '')}{version}"


class StaticFiles(Middleware):
    def before(self, request: HttpRequest) -> HttpResponseBase | None:
        if request.method not in ("GET", "HEAD") or not request.path.startswith(
            settings.STATIC_URL
        ):
            return None
        path = _find(request.path.removeprefix(settings.STATIC_URL))
        if path is None:
            return HttpResponse("No such file.", "text/plain", status=404)
        stat = path.stat()
        stamp = _stamp(stat)
        etag, modified = f'"{stamp}"', int(stat.st_mtime)
        kind = _TYPES.get(path.suffix, "application/octet-stream")
        if kind.startswith("text/"):
            kind += "; charset=utf-8"
        # The files are small: reading one costs less than a trip to a thread.
        response = get_conditional_response(request, etag, modified) or HttpResponse(
            path.read_bytes(), kind
        )
        response["Content-Length"] = stat.st_size
        response["ETag"] = etag
        response["Last-Modified"] = http_date(modified)
        is_versioned = request.GET.get("v") == stamp
        response["Cache-Control"] = "max-age=31536000, immutable" if is_versioned else "no-cache"
        return response


def _stamp(stat: os.stat_result) -> str:
    return f"{stat.st_mtime_ns:x}-{stat.st_size:x}"


def _find(name: str) -> Path | None:
    try:
        found = finders.find(name)
    except (SuspiciousFileOperation, ValueError):
        return None
    return Path(found) if found and Path(found).is_file() else None
