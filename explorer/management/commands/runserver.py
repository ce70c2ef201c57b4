import os
import threading
from typing import Any

from django.core.management import CommandError
from django.core.management.commands import runserver
from django.utils import autoreload

from explorer.console.command import explained
from explorer.server import serve, stop


class Command(runserver.Command):
    help = "Serve the app for development, restarting when the code changes."
    default_port = os.environ.get("PORT") or runserver.Command.default_port
    addr: str
    port: str

    def run(self, **options: Any) -> None:
        self.serving = threading.Lock()
        try:
            super().run(**options)
        finally:
            # The reloader exits from the main thread while the server runs in another.
            if self.serving.locked():
                stop()
                self.serving.acquire(timeout=15)

    def inner_run(self, *args: Any, **options: Any) -> None:
        autoreload.raise_last_exception()
        if not options["skip_checks"]:
            self.check(display_num_errors=True)
        host = "0.0.0.0" if self.addr == "0" else self.addr
        try:
            with self.serving, explained():
                serve(host=host, port=self.port, open_browser=False, log_requests=True)
        except CommandError as error:
            self.stderr.write(f"Error: {error}")
            os._exit(1)  # sys.exit would end only this thread.
