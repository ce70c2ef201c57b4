"""The lock that allows one server a data folder, and the file that holds its address.

A second server would take the first one's running turns for interrupted ones.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

from explorer.common.atomic import write_atomically
from explorer.common.errors import Refusal
from explorer.common.startup import unusable_folder


@contextmanager
def claim_folder() -> Iterator[None]:
    """Hold the folder. The system frees the lock however the process ends."""
    lock = _lock()
    try:
        lock.acquire(timeout=0.5)  # Outlasts another process's `running_url`.
        _url_file().unlink(missing_ok=True)
    except Timeout:
        where = f" at {url}" if (url := running_url()) else ""
        raise Refusal(
            f"Context Explorer is already running{where} on {settings.DATA_DIR}. "
            "Use that one, stop it, or set CONTEXT_EXPLORER_DIR to another folder."
        ) from None
    except OSError as error:
        raise Refusal(unusable_folder(settings.DATA_DIR, error)) from error
    try:
        yield
    finally:
        with suppress(OSError):
            _url_file().unlink()
        lock.release()


def publish_url(url: str) -> None:
    with suppress(OSError):  # On a full disk the runs can still be read.
        write_atomically(_url_file(), url.encode(), private=True)


def running_url() -> str | None:
    """The address of the server on this data folder, if one is up."""
    try:
        url = _url_file().read_text(encoding="utf-8")
        with _lock().acquire(blocking=False):
            return None
    except Timeout:
        return url
    except OSError:
        return None


def _lock() -> FileLock:
    return FileLock(settings.DATA_DIR / "server.lock")


def _url_file() -> Path:
    return Path(settings.DATA_DIR, "server.url")
