"""The app's settings, on a scratch folder and a database file that threads can share."""

import atexit
import os
import shutil
import tempfile

_scratch = tempfile.mkdtemp(prefix="context-explorer-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
os.environ["CONTEXT_EXPLORER_DIR"] = _scratch

from explorer.settings import *  # noqa: E402, F403
from explorer.settings import DATA_DIR, DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
