"""The checkout's virtual environment. It is made with uv when that is there, else with pip."""

import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = BIN / ("python.exe" if sys.platform == "win32" else "python")
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
"""The versions for which scripts/wheels.py checks that nothing has to be compiled."""

_FAILED = "The install failed. The cause is above; running this again picks up from there."
_ALLOW_BUILDS = "CONTEXT_EXPLORER_COMPILE"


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
    install = [*_installer(), "--constraint", "constraints.txt", "--editable", target]
    if os.environ.get(_ALLOW_BUILDS) == "1":
        _run(*install)
    else:
        _run(*install, "--only-binary=:all:", advice=_advice_on_wheels())
    for done in (stamp, VENV / "installed"):
        done.write_text(wanted)


def _advice_on_wheels() -> str:
    return (
        "\nNothing was compiled. If a package above cannot be resolved though the network works, "
        f"it has no wheel for Python {platform.python_version()} on {platform.platform()}.\n"
        f"Wheels exist for Python {PYTHONS[0]} to {PYTHONS[-1]} on x86-64 Windows, macOS 13 or "
        "newer, and Linux with glibc 2.28 or newer (2.39 for Python 3.15). Delete .venv and start "
        f"with one of those, or set {_ALLOW_BUILDS}=1 to compile what is missing, which needs "
        "C, C++ and Rust compilers."
    )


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


def _run(*command: "str | Path", advice: str = "") -> None:
    # To stderr, which keeps stdout clean for a command's --json.
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(_FAILED + advice)
