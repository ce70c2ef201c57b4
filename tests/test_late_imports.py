"""What is slow to import stays out of the starts that do not need it."""

import re
import subprocess
import sys

import pytest

from tests.support.server import Server

PATTERNS = {"compaction.literals.finder", "compaction.state.rules", "compaction.state.shell"}


def test_the_library_compiles_no_patterns_until_it_is_used():
    script = "import sys, compaction; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "compaction.compactor" in loaded
    assert PATTERNS.isdisjoint(loaded)


@pytest.mark.slow
def test_listing_sessions_loads_no_http_client_and_no_strategy(tmp_path):
    done = Server(tmp_path).run("sessions", "list", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = set(re.findall(r"\| +(\S+)$", done.stderr, re.MULTILINE))
    assert done.returncode == 0
    assert "explorer.console.output" in loaded
    assert not loaded & {"httpx", "pydantic", "twisted", *PATTERNS}
