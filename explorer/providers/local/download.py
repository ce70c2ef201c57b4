"""One file from the Hugging Face hub. The download resumes, and is renamed into place when whole.

huggingface_hub starts a file again in each new process, which costs too much at these sizes.
"""

import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, get_session, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from compaction.context.model import ModelError

Progress = Callable[[str, int | None, int | None], None]
"""Called with what is happening, how much is done, and how much there is."""

_REPORT_SECONDS = 0.2
_SILENCE_SECONDS = 60


def download(repo: str, filename: str, folder: Path, progress: Progress) -> Path:
    target = folder / Path(filename).name
    if target.exists():
        return target
    if isinstance(cached := try_to_load_from_cache(repo, filename), str):
        return Path(cached)
    about = get_hf_file_metadata(hf_hub_url(repo, filename), timeout=_SILENCE_SECONDS)
    version = re.sub(r"\W", "", about.etag or "")
    part = folder / f"{target.name}.{version[:16]}.part"
    part.touch()
    if about.size is None or part.stat().st_size < about.size:
        url = hf_hub_url(repo, filename, revision=about.commit_hash)
        _append(url, part, lambda done: progress(f"Downloading {repo}…", done, about.size))
    if about.size is not None and part.stat().st_size < about.size:
        raise ConnectionError("the connection closed early")
    if len(version) == 64:  # The tag of a large file is its SHA-256.
        with part.open("rb") as file:
            intact = hashlib.file_digest(file, "sha256").hexdigest() == version
        if not intact:
            part.unlink()
            problem = f"{filename} of {repo} arrived damaged. Ask again to download it afresh."
            raise ModelError(problem, "unreachable")
    return part.replace(target)


def _append(url: str, part: Path, on_bytes: Callable[[int], None]) -> None:
    headers = {**build_hf_headers(), "accept-encoding": "identity"}
    if done := part.stat().st_size:
        headers["range"] = f"bytes={done}-"
    with get_session().stream(
        "GET", url, headers=headers, timeout=_SILENCE_SECONDS, follow_redirects=True
    ) as response:
        response.raise_for_status()
        with part.open("ab" if response.status_code == 206 else "wb") as file:
            reported = 0.0
            for chunk in response.iter_bytes():
                file.write(chunk)
                if time.monotonic() - reported > _REPORT_SECONDS:
                    reported = time.monotonic()
                    on_bytes(file.tell())
