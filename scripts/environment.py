"""The checkout's virtual environment. It is made with uv when that is there, else with pip."""

import hashlib
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = BIN / ("python.exe" if sys.platform == "win32" else "python")


def prepare(*, for_tests: bool) -> None:
    """Install the pinned versions, unless the last install was of the same ones."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Context Explorer needs Python 3.11 or newer, and this is {sys.version[:6]}.")
    stamp = VENV / ("installed-for-tests" if for_tests else "installed")
    wanted = _fingerprint()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(
        f"Installing into {VENV}. This happens once and can take a few minutes.",
        file=sys.stderr,
        flush=True,
    )
    for old in VENV.glob("installed*"):
        old.unlink()
    target = ".[test]" if for_tests else "."
    _run(*_installer(), "--constraint", "constraints.txt", "--editable", target)
    for done in (stamp, VENV / "installed"):
        done.write_text(wanted)


def _fingerprint() -> str:
    digest = hashlib.sha256(bytes(ROOT))  # An editable install breaks when the checkout moves.
    for name in ("pyproject.toml", "constraints.txt"):
        digest.update((ROOT / name).read_bytes())
    return digest.hexdigest()


def _installer() -> "list[str | Path]":
    if not PYTHON.exists():
        _run(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    uv = shutil.which("uv")
    if uv:
        return [uv, "pip", "install", "--compile-bytecode", "--python", PYTHON]
    options = ["install", "--quiet", "--disable-pip-version-check", "--prefer-binary"]
    if _succeeds(PYTHON, "-m", "pip", "--version") or _succeeds(PYTHON, "-m", "ensurepip"):
        return [PYTHON, "-m", "pip", *options]
    if importlib.util.find_spec("pip"):  # Debian packages ensurepip apart from Python.
        return [sys.executable, "-m", "pip", "--python", PYTHON, *options]
    sys.exit("This Python has no pip. Install it (on Debian or Ubuntu, python3-venv), or uv.")


def _succeeds(*command: "str | Path") -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def _run(*command: "str | Path") -> None:
    # To stderr, which keeps stdout clean for a command's --json.
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The install failed. The cause is above; running this again picks up from there.")
