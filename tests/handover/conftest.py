import io
import json

import pytest
from django.core.management import call_command


@pytest.fixture
def project(scratch_home, monkeypatch):
    """The current folder, on a machine where all three tools were used and none is on the PATH."""
    for name in ("shop", ".claude", ".codex", ".pi/agent"):
        (scratch_home / name).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(scratch_home / "shop")
    monkeypatch.setenv("PATH", str(scratch_home / "bin"))
    return scratch_home / "shop"


@pytest.fixture
def command(project):
    """Runs a command in this process. With --json, what it printed comes back parsed."""

    def run(*arguments):
        out = io.StringIO()
        call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
        return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue()

    return run
