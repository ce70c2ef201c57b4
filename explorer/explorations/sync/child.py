"""The process that `background.start_sync` starts. It reports in JSON lines on standard output."""

import json
import os
import signal

import django
from django.conf import settings
from django.db import DatabaseError


def main() -> None:
    # Being cut off does a sync no harm, and Ctrl-C on the server should print no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ["DJANGO_SETTINGS_MODULE"] = "explorer.settings"
    settings.DATABASES["default"]["NAME"] = os.environ["CONTEXT_EXPLORER_SYNC_DATABASE"]
    django.setup()
    from explorer.common.database import storage_fault
    from explorer.common.errors import Refusal
    from explorer.explorations.sync.syncer import sync

    try:
        _say(report=sync(lambda done, total: _say(done=done, total=total)).to_json())
    except Refusal as error:
        _say(error=str(error))
    except (DatabaseError, OSError) as error:
        _say(error=storage_fault(error) or f"The sync could not write to the data folder: {error}.")


def _say(**message: object) -> None:
    try:
        print(json.dumps(message), flush=True)
    except OSError:
        os._exit(0)  # the server has gone, and the sync ends with it


if __name__ == "__main__":
    main()
