"""What has to happen before Django's settings load."""

import errno
import gc
import io
import json
import os
import re
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import load_dotenv

from explorer.common.atomic import write_atomically
from explorer.common.data_folder import data_dir
from explorer.common.terminal import say


def configure() -> None:
    """Read `.env` here and in the data folder. The environment wins, then the nearer file."""
    _read_env(Path(".env"))
    _read_env(data_dir() / ".env")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "explorer.settings")
    # Where click is installed, httpx imports its own command line, and rich and pygments with it.
    # It does without when that import fails, which saves every command a tenth of a second.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def set_up_django() -> None:
    import django
    from django.apps import apps

    if not apps.ready:
        with loading_modules():
            django.setup()


@contextmanager
def loading_modules() -> Iterator[None]:
    """Pause garbage collection during imports, then exempt what they made from it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _read_env(path: Path) -> None:
    try:
        raw = path.read_bytes()
        text = raw.decode(json.detect_encoding(raw), errors="replace")
        # Spelt as the system would hand these bytes over, or an ASCII locale refuses an accent.
        load_dotenv(stream=io.StringIO(os.fsdecode(text.encode()), newline=None))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return
    except (OSError, ValueError) as error:
        say(f"Skipped {path}, which cannot be read: {error}", sys.stderr)


def public_url() -> str:
    """The origin that people use when it is not the server's own, as a browser would spell it."""
    given = os.environ.get("CONTEXT_EXPLORER_URL", "").strip().lower().rstrip("/")
    if given and not re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?", given):
        sys.exit(
            "CONTEXT_EXPLORER_URL must be a scheme and a host with no path, such as "
            "https://explorer.example.com."
        )
    return given.removesuffix(":443" if urlsplit(given).scheme == "https" else ":80")


def open_data_dir(folder: Path) -> str:
    """Make the folder, private to its user, and return the secret key kept in it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _keep_private(folder)
    return _secret_key(folder / "secret-key")


def secret_key_if_any(folder: Path) -> str:
    """The secret key, or nothing if the folder is unusable: only the database needs it."""
    try:
        return open_data_dir(folder)
    except OSError:
        return ""


def unusable_folder(folder: Path, error: OSError) -> str:
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return (
        f"Cannot write to the data folder {folder}: {error.strerror or error}. "
        f"{'Free some space' if is_full else 'Make it writable'}, "
        "or set CONTEXT_EXPLORER_DIR to another folder."
    )


def _keep_private(folder: Path) -> None:
    mode = stat.S_IMODE(folder.stat().st_mode)
    shared_on_purpose = mode & stat.S_ISVTX
    if mode & 0o077 and not shared_on_purpose:
        with suppress(OSError):  # Someone else's folder, or a file system without modes.
            folder.chmod(mode & ~0o077)


def _secret_key(path: Path) -> str:
    if not path.exists() or not path.stat().st_size:
        write_atomically(path, secrets.token_urlsafe(50).encode(), private=True)
    return path.read_text(encoding="utf-8", errors="replace").strip()
