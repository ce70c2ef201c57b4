"""What is slow to import stays out of the starts that do not need it."""

import re
import subprocess
import sys

import pytest
from django.core.management import get_commands

from explorer.management.overview import COMMANDS
from tests.support.server import Server

PATTERNS = {"compaction.literals.finder", "compaction.state.rules", "compaction.state.shell"}


def test_the_library_compiles_no_patterns_until_it_is_used():
    script = "import sys, compaction; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "compaction.compactor" in loaded
    assert PATTERNS.isdisjoint(loaded)


def test_the_overview_lists_every_command_of_ours_but_the_developers():
    ours = {name for name, app in get_commands().items() if app == "explorer"}
    assert set(COMMANDS) == ours - {"migrate", "runserver"}


@pytest.mark.slow
@pytest.mark.parametrize("line", ["--help", "compact mistyped.jsonl"])
def test_help_and_a_mistyped_file_open_no_database(tmp_path, line):
    done = Server(tmp_path).run(*line.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "usage:" in done.stdout or "There is no file mistyped.jsonl." in done.stderr
    assert "django.db.models" not in done.stderr


@pytest.mark.slow
def test_listing_sessions_loads_no_http_client_and_no_strategy(tmp_path):
    done = Server(tmp_path).run("sessions", "list", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = set(re.findall(r"\| +(\S+)$", done.stderr, re.MULTILINE))
    assert done.returncode == 0
    assert "explorer.console.output" in loaded
    assert not loaded & {"httpx", "pydantic", "twisted", *PATTERNS}
