"""Static files. ServeStatic serves them from where they are installed; this adds their versions."""

from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.files.storage import Storage
from django.http import HttpRequest, HttpResponseBase
from django.templatetags.static import static
from servestatic.middleware import ServeStaticMiddleware


class StampedStorage(Storage):
    """`{% static %}` names a file's version, so a browser need not ask whether it has changed."""

    def url(self, name: str | None) -> str:
        found = finders.find(name or "")
        version = f"?v={Path(found).stat().st_mtime_ns:x}" if found else ""
        return f"{settings.STATIC_URL}{quote(name or '')}{version}"


class StaticFiles(ServeStaticMiddleware):
    def add_files_from_finders(self) -> None:
        """A file is looked up when it is asked for, so the start need not list them all."""
        for finder in finders.get_finders():
            for storage in finder.storages.values():  # type: ignore[attr-defined]
                self.insert_directory(storage.location, self.static_prefix)

    async def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith(self.static_prefix):  # Spares it a visit to a thread.
            return await self.get_response(request)
        response = await super().__call__(request)
        name = request.path.removeprefix(self.static_prefix)
        is_current = response.streaming and request.get_full_path() == static(name)
        response["Cache-Control"] = "max-age=31536000, immutable" if is_current else "no-cache"
        return response
