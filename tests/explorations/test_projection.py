import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from explorer.explorations import infer_explorations, project_sessions, search_exploration
from tests.support.transcripts import ClaudeLog, CodexLog, tool_use

pytestmark = pytest.mark.django_db

START = datetime(2026, 3, 1, tzinfo=UTC)
_serial = count(1)


def work(title, *, hours=0, branch="main", files=(), cwd="/srv/api"):
    at = START + timedelta(hours=hours)
    log = ClaudeLog(f"{next(_serial):08}-work", cwd=cwd, at=at, branch=branch).user(title)
    for number, name in enumerate(files):
        log.reply(tool_use(f"c{number}", file_path=name)).result(f"c{number}", "ok")
    log.reply("Done.").write()


def groups():
    found = infer_explorations("/srv")
    return [([member.label for member in each.members], list(each.reasons)) for each in found]


def test_each_session_of_a_project_is_its_own_exploration():
    work("below", cwd="/srv/api/web")
    work("beside", cwd="/srv/api-old")
    CodexLog().turn("inside").write()

    sessions, explorations = project_sessions("/srv/api/")

    assert [session.title for session in sessions] == ["inside", "below"]
    assert [(each.kind, each.name) for each in explorations] == [
        ("default", "inside"),
        ("default", "below"),
    ]
    assert explorations[0].members[0].source_session_id == sessions[0].public_id


def test_a_branch_ties_sessions_for_two_weeks():
    work("a", branch="fix/cart")
    work("b", branch="fix/cart", hours=200)
    work("much later", branch="fix/cart", hours=900)
    work("other project", branch="fix/cart", cwd="/srv/web")
    assert groups() == [(["a", "b"], ["branch fix/cart"])]


def test_shared_files_tie_sessions_however_a_tool_spells_them():
    work("a", files=["/srv/api/cart.py", "/srv/api/tax.py"])
    work("b", files=["./cart.py", "tax.py", "README.md"], hours=30)
    work("only the readme", files=["README.md", "docs.py", "site.py"], hours=40)
    assert groups() == [(["a", "b"], ["2 shared files"])]


def test_one_sitting_ties_sessions_unless_their_work_differs():
    work("a", files=["cart.py"])
    work("other files", files=["login.py"], hours=-0.2)
    work("a question", hours=0.2)
    work("next day on the trunk", hours=24)
    assert groups() == [(["a", "a question"], ["one sitting"])]


def test_two_branches_are_never_one_exploration():
    files = ["cart.py", "tax.py"]
    work("a", branch="one", files=files)
    work("between", files=files, hours=1)
    work("b", branch="two", files=files, hours=2)
    assert [labels for labels, _ in groups()] == [["a", "between"]]


def test_a_search_is_a_virtual_exploration_that_a_long_session_cannot_crowd():
    work("rounding once")
    work("something else")
    log = ClaudeLog(cwd="/srv/api")
    for number in range(150):
        log.turn(f"rounding {number}")
    log.write()

    found = search_exploration("/srv/api", "rounding")

    assert (found.kind, found.name) == ("virtual", "rounding")
    assert sorted(member.label for member in found.members) == ["rounding 0", "rounding once"]


@pytest.mark.slow
@pytest.mark.parametrize("call", ["main()", "asyncio.run(in_a_loop())"])
def test_a_plain_script_needs_no_set_up(tmp_path, monkeypatch, call):
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    work("from a script", cwd=str(tmp_path))
    script = f"""
import asyncio
from explorer.explorations import SavedExplorationStore, project_sessions
def main():
    SavedExplorationStore(".").save(project_sessions(".").explorations[0])
async def in_a_loop():
    main()
{call}"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    manifest = tmp_path / ".umwelten" / "explorations" / "from-a-script.json"
    assert json.loads(manifest.read_text())["members"][0]["source"] == "claude-code"


def test_a_bare_command_names_a_session_only_if_nothing_else_was_asked():
    ClaudeLog("one", cwd="/srv").turn("/init").turn("add a login").write()
    ClaudeLog("two", cwd="/srv").turn("/review").write()
    names = {each.name for each in project_sessions("/srv").explorations}
    assert names == {"add a login", "/review"}
