import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.support.server import Server
from tests.support.transcripts import SESSION, ClaudeLog, CodexLog

pytestmark = pytest.mark.django_db


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command("explorations", *map(str, arguments), stdout=out, stderr=err)
    return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue() + err.getvalue()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ClaudeLog(cwd=str(tmp_path)).turn("fix the cart").write()
    CodexLog("99999999-0000-4000-8000-000000000000", cwd=str(tmp_path)).turn("test it").write()
    return tmp_path


def test_members_are_added_across_tools():
    assert "with 1 session" in run("save", "Cart", SESSION[:8])
    saved = run("save", "Cart", "--search", "test", "--json")
    assert [member["source"] for member in saved["members"]] == ["claude-code", "codex"]
    assert run("list", "--json") == [saved]
    assert "fix the cart" in run("show", "cart")


def test_an_inferred_grouping_is_saved_by_its_id():
    [group] = run("list", "--inferred", "--json")
    assert group["id"] in run("list", "--inferred")
    assert run("save", "Both", group["id"], "--json")["members"] == group["members"]


def test_a_missing_member_is_shown_as_missing(project):
    folder = project / ".umwelten" / "explorations"
    folder.mkdir(parents=True)
    (folder / "mixed.json").write_text(json.dumps({"members": [SESSION, "cursor:gone:away"]}))
    (folder / "broken.json").write_text('{\n"members": [,]}')

    assert [m["missing"] for m in run("show", "mixed", "--json")["members"]] == [False, True]
    assert "missing" in run("show", "mixed")
    assert "broken.json, line 2" in run("list")
    with pytest.raises(CommandError, match=r"broken\.json, line 2"):
        run("show", "broken")


def test_an_ambiguous_member_is_shown_with_what_it_could_be(project):
    ClaudeLog(twin := f"{SESSION[:8]}-twin").turn("fix the tax").write()
    (folder := project / ".umwelten" / "explorations").mkdir(parents=True)
    (folder / "short.json").write_text(json.dumps({"members": [SESSION[:8]]}))

    assert "ambiguous" in run("show", "short")
    (member,) = run("show", "short", "--json")["members"]
    assert sorted(member["couldBe"]) == [f"claude-code:{SESSION}", f"claude-code:{twin}"]


def test_one_saved_in_another_folder_is_found(tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    run("save", "Away", SESSION, "--project", elsewhere)
    assert run("show", "Away", "--json")["path"].startswith(str(elsewhere))
    assert run("list", "--project", ".", "--json") == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["save", "Cart"], "give their ids"),
        (["save", "Cart", "nosuchid"], "no session 'nosuchid'"),
        (["save", "Cart", "--search", "zebra"], "No session mentions"),
        (["save", "Cart", SESSION, "--project", "nowhere"], "not a folder"),
        (["show", "Cart"], "no Exploration 'Cart'"),
    ],
)
def test_bad_input_is_explained_and_saves_nothing(project, arguments, words):
    with pytest.raises(CommandError, match=words):
        run(*arguments)
    assert not (project / ".umwelten").exists()


@pytest.mark.slow
def test_browse_serves_the_browser_or_points_at_the_one_that_is_up(tmp_path):
    folder = ClaudeLog().turn("from a folder").write(tmp_path / "logs" / "a.jsonl").parent
    with Server(tmp_path / "home", args=["browse", "--sessions-dir", str(folder)]) as server:
        assert f"{server.url}/explorations/" in server.output
        assert f"{server.url}/explorations/" in server.run("introspect", "browse").stdout
        assert "from a folder" in server.run("sessions", "list").stdout
        assert "not a folder" in server.run("browse", "--sessions-dir", "nowhere").stderr
