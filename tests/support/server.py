"""The installed command, run as a real process."""

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import httpx

from explorer.providers.catalog import PROVIDERS
from tests.support.isolation import CLOSED_URL

COMMAND = shutil.which("context-explorer", path=sysconfig.get_path("scripts"))

_SETTINGS = re.compile(
    r".*_(API_KEY|BASE_URL)|CONTEXT_EXPLORER_.*|(OLLAMA|LLAMASWAP)_HOST|DJANGO_.*|PORT|XDG_.*"
    r"|PYTHONDONTWRITEBYTECODE"  # Compiling every module would triple the time of each start.
)


class Server:
    """Context Explorer on a free port, with a scratch home and none of the developer's keys.

    with Server(tmp_path, provider.env) as server:
        server.client.get("/api/defaults")
    """

    def __init__(self, home, env=None, args=(), command=(COMMAND,)):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.env = {
            **{name: value for name, value in os.environ.items() if not _SETTINGS.fullmatch(name)},
            **{provider.variable("BASE_URL"): CLOSED_URL for provider in PROVIDERS.values()},
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "CONTEXT_EXPLORER_DIR": str(self.home / "data"),
            "CONTEXT_EXPLORER_MODEL": "vllm/scripted",
            "PORT": "0",
            **{name: str(value) for name, value in (env or {}).items()},
        }
        self.data_dir = Path(self.env["CONTEXT_EXPLORER_DIR"])
        self.command = [str(word) for word in command]
        self.args = list(args)
        self.process = None
        self.client = None
        self.url = ""
        self.port = 0
        self._log = self.home / "server.log"

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    @property
    def output(self):
        """All that the server has printed, over every start."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def start(self, timeout=60):
        """Start it and wait until it listens: on the same port, if it has run before."""
        with self._log.open("ab") as log:
            earlier = len(self.output)
            self.process = subprocess.Popen(
                [*self.command, *self.args],
                env={**self.env, "PORT": str(self.port)} if self.port else self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        deadline = time.monotonic() + timeout
        while not (found := re.search(r"is at (http://\S+:(\d+))/", self.output[earlier:])):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise AssertionError(f"The server did not start:\n{self.output[earlier:]}")
            time.sleep(0.01)
        self.url, self.port = found[1], int(found[2])
        if self.client is None or self.client.is_closed:
            # No TLS is spoken, and loading the certificates takes a tenth of a second.
            self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
        return self

    def restart(self):
        self.stop()
        return self.start()

    def kill(self):
        """End it as `kill -9` does."""
        self.process.kill()
        self.process.wait()

    def interrupt(self):
        """Press Ctrl-C, and return the exit code."""
        return self._end(signal.CTRL_BREAK_EVENT if sys.platform == "win32" else signal.SIGINT)

    def stop(self):
        """Send SIGTERM, and return the exit code."""
        if self.client:
            self.client.close()
        return self._end(signal.SIGTERM)

    def run(self, *args, env=None, timeout=120, **options):
        """Run a subcommand on the same data folder, whether or not the server is up."""
        return subprocess.run(
            [*self.command, *map(str, args)],
            env={**self.env, **(env or {})},
            cwd=self.home,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            **options,
        )

    def _end(self, number):
        self.process.send_signal(number)
        try:
            return self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"The server did not stop:\n{self.output}") from None
