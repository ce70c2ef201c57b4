"""From a download's bytes to text that a model can read."""

import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

from explorer.common.threads import in_thread
from explorer.tools.tool import ToolError

MAX_SECONDS = 20.0
_SCRIPT = Path(__file__).with_name("extract.py")
# Servers send these labels by default, whatever the page is written in.
_DEFAULT_LABEL = re.compile(r"iso-8859-1\b|us-ascii", re.IGNORECASE)
_BINARY = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")


def decode(body: bytes, content_type: str) -> str:
    """The text as a browser would read it."""
    from w3lib.encoding import html_to_unicode

    _, text = html_to_unicode(_DEFAULT_LABEL.sub("", content_type), body)
    is_binary = content_type.lower().startswith(_BINARY) and "xml" not in content_type
    if is_binary or "\0" in text[:2048]:
        raise ToolError(f"That is not text ({content_type or 'no type'}), so it cannot be read.")
    return text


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
