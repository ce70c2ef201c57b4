"""What has to happen before Django's settings load."""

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


def configure() -> None:
    """Read `.env` here and in the data folder. The environment wins, then the nearer file."""
    _read_env(Path(".env"))
    _read_env(data_dir() / ".env")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "explorer.settings")
    # Where click is installed, httpx imports its own command line, and rich and pygments with it.
    # It does without when that import fails, which saves every command a tenth of a second.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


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
        print(f"Skipped {path}, which cannot be read: {error}", file=sys.stderr)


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
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _keep_private(folder)
        return _secret_key(folder / "secret-key")
    except OSError as error:
        sys.exit(unusable_folder(folder, error))


def unusable_folder(folder: Path, error: OSError) -> str:
    return (
        f"Cannot write to the data folder {folder}: {error.strerror or error}. "
        "Make it writable, or set CONTEXT_EXPLORER_DIR to a folder that is."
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
