"""Command lines for a person or an agent to run."""

import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from explorer.common.data_folder import DEFAULT_DATA_DIR, data_dir


def own_command(name: str) -> list[str]:
    """One of our commands, in words that work whatever the PATH, the folder and the variables."""
    script = shutil.which("context-explorer", path=sysconfig.get_path("scripts"))
    # Without -P, a project's own `explorer` folder would be run in place of ours.
    program = [script] if script else [sys.executable, "-P", "-m", "explorer"]
    is_usual = data_dir() == Path(DEFAULT_DATA_DIR).expanduser()
    return [*program, name, *([] if is_usual else ["--data-dir", str(data_dir())])]


def command_line(words: Sequence[str]) -> str:
    if sys.platform == "win32":  # Git Bash, which the tools use there, would eat backslashes.
        return subprocess.list2cmdline([word.replace("\\", "/") for word in words])
    return shlex.join(words)
