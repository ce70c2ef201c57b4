"""From a download's bytes to text that a model can read."""

import asyncio
import codecs
import json
import re
import subprocess
import sys
from pathlib import Path

from explorer.common.threads import in_thread
from explorer.tools.tool import ToolError

MAX_SECONDS = 20.0
_SCRIPT = Path(__file__).with_name("extract.py")
_DECLARED = re.compile(r"""(?:charset|encoding)\s*=\s*["']?([\w-]{1,40})""", re.IGNORECASE)
_BINARY = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")


def decode(body: bytes, content_type: str) -> str:
    """By the byte order mark, else the declared charset, else as UTF-8 or Windows-1252."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body.decode("utf-16", errors="replace")
    if body.startswith(codecs.BOM_UTF8):
        return body.decode("utf-8-sig", errors="replace")
    head = body[:2048].decode("latin-1")
    if "\0" in head or (content_type.lower().startswith(_BINARY) and "xml" not in content_type):
        raise ToolError(f"That is not text ({content_type or 'no type'}), so it cannot be read.")
    markup = head if head.lstrip().startswith("<") else ""
    declared = _DECLARED.search(content_type) or _DECLARED.search(markup)
    try:
        if declared and declared[1].lower() not in ("iso-8859-1", "us-ascii", "punycode"):
            return body.decode(declared[1], errors="replace")
    except (LookupError, UnicodeError):
        pass
    try:
        # Incremental, because the size cap may have cut a character in half.
        return codecs.getincrementaldecoder("utf-8")().decode(body)
    except UnicodeDecodeError:
        return body.decode("cp1252", errors="replace")


def is_html(text: str, content_type: str) -> bool:
    if content_type:
        return "html" in content_type.lower()
    return text.lstrip()[:20].lower().startswith(("<!doctype html", "<html"))


async def extract(**job: object) -> str:
    """Run extract.py on one job."""
    # Not asyncio's subprocesses: Daphne's event loop has none on Windows.
    process = subprocess.Popen(  # noqa: ASYNC220
        [sys.executable, "-P", str(_SCRIPT)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    try:
        async with asyncio.timeout(MAX_SECONDS):
            output, _ = await in_thread(_exchange, process, job)
    except TimeoutError:
        raise ToolError(f"The page took over {MAX_SECONDS:g} seconds to parse.") from None
    finally:
        process.kill()
        process.wait()
    if process.returncode:
        raise ToolError("The page could not be parsed.")
    return str(json.loads(output))


def _exchange(process: "subprocess.Popen[bytes]", job: object) -> tuple[bytes, bytes]:
    return process.communicate(json.dumps(job).encode())
