"""What every command gets from the base class."""

import io
import logging
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.utils.module_loading import import_string

from explorer.runs.models import Run
from tests.support.histories import new_run, take_turn
from tests.support.server import Server
from tests.support.transcripts import SESSION, ClaudeLog

MANAGE = Path(__file__).parents[2] / "manage.py"
RETITLE = "\x1b]0;title\x07"


def printed(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=io.StringIO())
    return out.getvalue()


def test_manage_py_migrates_and_refuses_as_the_command_does(tmp_path):
    command = Server(tmp_path / "a").run("report", "zz")
    manage = Server(tmp_path / "b", command=(sys.executable, MANAGE)).run("report", "zz")
    assert (manage.returncode, manage.stderr) == (command.returncode, command.stderr)
    assert (manage.returncode, manage.stdout) == (1, "")
    assert manage.stderr.startswith("CommandError: No run's id begins with 'zz'")


@pytest.mark.parametrize("name", ["report", "export"])
def test_an_error_lists_titles_without_their_escape_codes(db, name):
    take_turn(new_run(), "Hello")
    Run.objects.update(title=f"a{RETITLE}b")
    with pytest.raises(CommandError, match="a\ufffd]0;title\ufffdb"):
        printed(name, "zz")


def test_the_log_has_no_escape_codes():
    name = settings.LOGGING["handlers"]["stderr"]["formatter"]
    formatter = import_string(settings.LOGGING["formatters"][name]["class"])()
    assert formatter.format(logging.makeLogRecord({"msg": RETITLE})) == "\ufffd]0;title\ufffd"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "words",
    [
        "bench",
        "doctor",
        "compact 1111 --strategy learnings",
        "sessions index",
        "sessions digest ask x",
    ],
)
def test_a_malformed_default_model_is_explained(provider, monkeypatch, words):
    ClaudeLog().turn("Mend the cart").write()
    monkeypatch.setenv("CONTEXT_EXPLORER_MODEL", "gpt-4o")
    with pytest.raises(CommandError, match="CONTEXT_EXPLORER_MODEL is not a model"):
        printed(*words.split())


def test_a_time_names_its_zone(db):
    ClaudeLog(at=datetime(2020, 1, 2, 3, 4, tzinfo=UTC)).turn("Mend the cart").write()
    assert "2020-01-02 03:04 UTC" in printed("sessions", "show", SESSION)
    assert "2020-01-02 03:04 UTC" in printed("sessions", "list", "--all")
