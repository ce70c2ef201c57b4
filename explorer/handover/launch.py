"""Starting a coding tool on a session that was just written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from explorer.common.errors import NotFound
from explorer.handover.resume import Handover
from explorer.transcripts.base.store import Store


def find_program(store: Store) -> str:
    name = store.resume_command[0]
    if program := shutil.which(name):
        return str(Path(program).absolute())
    raise NotFound(f"`{name}` is not on the PATH. Install {store.label}, or leave out --launch.")


def launch(program: str, handover: Handover) -> NoReturn:
    """The tool takes this process's place, and with it the terminal and Ctrl-C."""
    sys.stdout.flush()
    os.chdir(handover.session.project)
    words = [program, *handover.arguments[1:]]
    if sys.platform == "win32":  # where exec returns to the shell at once
        sys.exit(subprocess.call(words))
    os.execv(program, words)
