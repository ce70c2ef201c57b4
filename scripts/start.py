#!/usr/bin/env python3
"""Install what the app needs into .venv, then run `context-explorer` with the given arguments."""

import os
import signal
import subprocess
import sys

from environment import PYTHON, prepare


def main() -> None:
    prepare(for_tests=False)
    command = [str(PYTHON), "-P", "-m", "explorer", *sys.argv[1:]]
    if sys.platform == "win32":  # It has no real exec, and Ctrl-C reaches the child by itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
