"""The pinned Claude Code, Codex and pi, with a Node of their own."""

import os
import subprocess
from pathlib import Path

from tests.support.downloads import CACHE, from_conda_forge, installed

NODE_VERSION = "26.10.0"
PACKAGES = {
    "claude-code": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.3"),
    "pi": ("@earendil-works/pi-coding-agent", "1.10.0"),
}

_REAL_HOME = str(Path.home())  # npm's own settings may name a mirror.


def node_folder():
    return from_conda_forge(f"node-{NODE_VERSION}", f"nodejs =={NODE_VERSION}") / "bin"


def command_folder(tool):
    """The folder with this tool's command in it, and no other's."""
    package, version = PACKAGES[tool]

    def install(folder):
        node = node_folder()
        env = {**os.environ, "HOME": _REAL_HOME, "PATH": f"{node}{os.pathsep}{os.defpath}"}
        options = ["--prefix", folder, "--cache", CACHE / "npm", "--no-package-lock"]
        quietly = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
        command = [node / "npm", "install", *options, *quietly, f"{package}@{version}"]
        subprocess.run(command, env=env, check=True, stdin=subprocess.DEVNULL)

    return installed(f"{tool}-{version}", install) / "node_modules" / ".bin"
