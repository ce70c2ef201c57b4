#!/usr/bin/env python3
"""Install what the tests need, Chromium and the coding tools too, then run every check and test."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time

from environment import BIN, PYTHON, ROOT, prepare

LINT_IMPORTS = "from importlinter.cli import lint_imports_command as lint; lint()"
CHECKS = {
    "lint": ["-m", "ruff", "check"],
    "format": ["-m", "ruff", "format", "--check"],
    "types": ["-m", "mypy"],
    "imports": ["-c", LINT_IMPORTS],
    "migrations": ["manage.py", "makemigrations", "--check", "--dry-run"],
}
PYTEST = ["-m", "pytest", "-q", "--durations=5"]
IN_PARALLEL = [*PYTEST, "--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile"]
QUICK_TESTS = {"quick tests": [*IN_PARALLEL, "-m", "not (browser or coding_tool or model or slow)"]}
ALL_TESTS = {
    "wheels": ["scripts/wheels.py"],
    "tests": [*IN_PARALLEL, "-m", "not (browser or coding_tool or model)"],
    "coding tools": [*IN_PARALLEL, "-rs", "-m", "coding_tool"],
    # A real model wants every core.
    "model tests": [*PYTEST, "-m", "model and not browser"],
    # An open Playwright breaks the ORM and async tests that follow it.
    "browser tests": [*IN_PARALLEL, "-m", "browser"],
}
LAUNCH_CHROMIUM = """
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    playwright.chromium.launch().close()
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="skip tests that need a browser, model or process"
    )
    quick = parser.parse_args().quick
    prepare(for_tests=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CONTEXT_EXPLORER_DIR"] = scratch  # Loading the settings makes this folder.
        os.environ["PATH"] = os.pathsep.join([str(BIN), os.environ.get("PATH", "")])
        if quick:
            outcomes = run_steps({**CHECKS, **QUICK_TESTS})
        else:
            # The downloads go on beside the steps that use one core.
            with subprocess.Popen([PYTHON, "-m", "tests.support.prefetch"], cwd=ROOT):
                install_chromium()
                outcomes = run_steps(CHECKS)
            outcomes.update(run_steps(ALL_TESTS))
    print()
    for name, (passed, seconds) in outcomes.items():
        print(f"{name:<15}{'passed' if passed else 'FAILED'}{seconds:6.0f} s")
    sys.exit(0 if all(passed for passed, _ in outcomes.values()) else 1)


def run_steps(steps: "dict[str, list[str]]") -> "dict[str, tuple[bool, float]]":
    return {name: run_step(name, arguments) for name, arguments in steps.items()}


def run_step(name: str, arguments: "list[str]") -> "tuple[bool, float]":
    print(f"\n== {name}", flush=True)
    started = time.monotonic()
    passed = subprocess.call([PYTHON, *arguments], cwd=ROOT) == 0
    return passed, time.monotonic() - started


def install_chromium() -> None:
    if shutil.which("chromium") or shutil.which("chromium-browser") or own_chromium_starts():
        return
    print("Installing Chromium.", flush=True)
    download = [str(PYTHON), "-m", "playwright", "install", "--only-shell", "chromium"]
    if subprocess.call(download) == 0 and own_chromium_starts():
        return
    if hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get"):
        unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.call(["apt-get", "update", "-qq"])
        install = ["apt-get", "install", "-qq", "--no-install-recommends", "chromium"]
        if subprocess.call([*install, "fonts-dejavu-core"], env=unattended) == 0:
            return
    sys.exit(
        "Chromium could not be installed. Put `chromium` on PATH with your package manager, "
        "or use --quick to leave the browser tests out."
    )


def own_chromium_starts() -> bool:
    return subprocess.run([PYTHON, "-c", LAUNCH_CHROMIUM], capture_output=True).returncode == 0


if __name__ == "__main__":
    main()
