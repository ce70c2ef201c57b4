"""From a name to a GGUF file: a path, a repository, its `-GGUF` twin, or a conversion."""

import errno
import os
import re
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from compaction.context.model import ModelError
from explorer.providers.local.download import Progress, download

_QUANTISATIONS = ("q4_k_m", "q8_0", "q5_k_m", "q4_0", "q6_k", "f16")
"""In order of preference: the usual balance of size and quality first."""
_SHARD = re.compile(r"-\d{5}-of-\d{5}\.gguf$")
_HELPER = re.compile(r"mmproj|(^|/)(mtp|dflash|eagle3|dspark)[-/]|(^|/)imatrix[^/]*$", re.I)
"""Files that sit beside a model: a vision projector, a draft model or calibration data."""
_PERHAPS_HELPER = re.compile(r"imatrix|(mtp|dflash|eagle3|dspark)-")
"""Later in a name, these words also mark whole models that were made with such a helper."""
_CHOICE = "chosen.txt"
_HOW_TO_NAME = "Write local/OWNER/REPO, local/OWNER/REPO:Q4_K_M or local//path/to/model.gguf."


def find_weights(name: str, progress: Progress) -> Path:
    from huggingface_hub import constants

    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises for an unknown user.
    if path.is_file():
        return path
    match = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?::(\w[\w.-]*))?", name)
    if not match or match[1].lower().endswith(".gguf"):
        raise ModelError(f"There is no file {path}. {_HOW_TO_NAME}", "missing-model")
    repo, wanted = match[1], (match[2] or "").lower()
    try:
        assets = Path(constants.HF_ASSETS_CACHE).expanduser().absolute()
        folder = assets / "context-explorer" / repo.replace("/", "--") / (wanted or "default")
        folder.mkdir(parents=True, exist_ok=True)
        return _kept(folder) or _fetch_once(repo, wanted, folder, progress)
    except ModelError:
        raise
    except Exception as error:  # The hub's errors depend on the HTTP library that it uses.
        raise _explain(repo, error) from None


def _kept(folder: Path) -> Path | None:
    """The weights that an earlier start chose and fetched in full, so that it works offline."""
    record = folder / _CHOICE
    weights = folder / record.read_text("utf-8") if record.exists() else None
    return weights if weights and weights.is_file() and not _HELPER.search(weights.name) else None


def _fetch_once(repo: str, wanted: str, folder: Path, progress: Progress) -> Path:
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        progress(f"Waiting for another process that is downloading {repo}…", None, None)
        lock.acquire()
    try:
        weights = _kept(folder) or _fetch(repo, wanted, folder, progress)
        choice = weights.name if weights.parent == folder else str(weights)
        (folder / _CHOICE).write_text(choice, "utf-8")
        return weights
    finally:
        lock.release()


def _fetch(repo: str, wanted: str, folder: Path, progress: Progress) -> Path:
    files = _files(repo)
    if files is None:
        remedy = "Check the name; for a private or gated model, set HF_TOKEN."
        raise ModelError(f"Hugging Face does not serve {repo}. {remedy}", "missing-model")
    source, shards = repo, choose_gguf(files, wanted)
    if not shards:
        source = f"{repo}-GGUF"
        shards = choose_gguf(_files(source) or [], wanted)
    if shards:
        paths = [download(source, shard, folder, progress) for shard in shards]
        return paths[0]
    if wanted or "model.safetensors" not in files:
        raise ModelError(
            f"{repo} has no {f'{wanted.upper()} ' if wanted else ''}GGUF file. {_HOW_TO_NAME}",
            "missing-model",
        )
    return _convert(repo, folder, progress)


def choose_gguf(files: list[str], wanted: str) -> list[str]:
    """The file to load, followed by its other shards."""
    models = [f for f in sorted(files) if f.endswith(".gguf") and not _HELPER.search(f)]
    models = [f for f in models if not _PERHAPS_HELPER.search(f)] or models
    for label in [wanted] if wanted else [*_QUANTISATIONS, "gguf"]:
        for file in models:
            if re.search(rf"(?<![a-z0-9]){re.escape(label)}(?![a-z0-9_])", file.lower()):
                return [other for other in models if _SHARD.sub("", other) == _SHARD.sub("", file)]
    return []


def _files(repo: str) -> list[str] | None:
    from huggingface_hub import model_info
    from huggingface_hub.errors import HfHubHTTPError

    try:
        return [sibling.rfilename for sibling in model_info(repo, timeout=30).siblings or ()]
    except HfHubHTTPError as error:
        if error.response.status_code in (401, 403, 404):
            return None
        raise


def _convert(repo: str, folder: Path, progress: Progress) -> Path:
    from explorer.providers.local.convert import Source, convert

    downloads = folder / "source"
    downloads.mkdir(exist_ok=True)
    # The small files come first, so that a model of another kind is refused before the large one.
    small = ("config.json", "tokenizer.json", "tokenizer_config.json")
    source = Source.read(repo, *(download(repo, f, downloads, progress) for f in small))
    tensors = download(repo, "model.safetensors", downloads, progress)
    part = folder / "model.gguf.part"
    convert(source, tensors, part, lambda *steps: progress(f"Preparing {repo}…", *steps))
    with part.open("rb+") as file:
        os.fsync(file.fileno())
    weights = part.replace(folder / "model.gguf")
    shutil.rmtree(downloads, ignore_errors=True)
    return weights


def _explain(repo: str, error: Exception) -> ModelError:
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.EDQUOT):
        remedy = "Free some space, or set HF_HOME to another folder, then ask again."
        return ModelError(f"{repo} could not be saved: {error}. {remedy}", "config")
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403):
        remedy = "Accept its terms on huggingface.co and set HF_TOKEN."
        return ModelError(f"Hugging Face refused the download of {repo}. {remedy}", "auth")
    # The error's own text can hold a signed address.
    cause = f"HTTP {status}" if status else type(error).__name__
    remedy = "Check the connection to huggingface.co and ask again: it resumes where it stopped."
    return ModelError(f"The download of {repo} stopped ({cause}). {remedy}", "unreachable")
