import re
from html import unescape
from pathlib import Path

import pytest
from django.contrib.auth.models import User

from explorer.explorations.sync.syncer import sync_file
from explorer.runs.store.contexts import live_context
from explorer.runs.store.runs import get_run
from explorer.transcripts.subjects import Subject
from tests.support.comparisons import words
from tests.support.handover import LAST_ANSWER, NEEDLE, RULE, long_log

pytestmark = pytest.mark.django_db(transaction=True)

HEADERS = {"HX-Request": "true", "Host": "localhost"}


class Screen:
    """Posts as the page does: with the strategy and the fingerprint that it last showed."""

    def __init__(self, client, session, project):
        self.client, self.session, self.project = client, session, project
        self.url = f"/explorations/sessions/{session.pk}/compact"
        self.load()

    def load(self):
        return self._shown(self.client.get(self.url, headers=HEADERS))

    def post(self, path, status=200, headers=HEADERS, **form):
        response = self.client.post(f"{self.url}/{path}", form, headers=headers)
        assert response.status_code == status, response.text
        return response

    def change(self, **form):
        return self._shown(self.post("change", **form))

    def hand_over(self, to="claude-code", status=200, **form):
        return self.post(
            "continue", status, **{"to": to, "project": self.project} | self.form | form
        )

    def _shown(self, response):
        self.form = dict(re.findall(r'form="continue" name="(\w+)" value="([^"]*)"', response.text))
        return unescape(response.text)


@pytest.fixture
def screen(client, scratch_home, monkeypatch):
    for name in ("shop", ".codex"):
        (scratch_home / name).mkdir()
    monkeypatch.setenv("PATH", str(scratch_home / "bin"))
    project = scratch_home / "shop"
    return Screen(client, sync_file(long_log(project).write())[0], project)


def written(home):
    return sorted(home.glob(".codex/sessions/**/*.jsonl"))


def text_of(path):
    return "\n".join(message.text for message in Subject.of_file(path).messages)


def test_what_is_shown_is_written_once_until_the_tool_has_used_it(screen, scratch_home):
    first, second = (screen.hand_over("codex").text for _ in range(2))
    [path] = written(scratch_home)
    assert first == second
    assert f"cd {screen.project} && codex resume {path.stem[-36:]}" in unescape(first)
    assert RULE in text_of(path) and LAST_ANSWER in text_of(path) and NEEDLE not in text_of(path)

    path.write_bytes(path.read_bytes() + b"{}\n")
    screen.hand_over("codex")
    assert len(written(scratch_home)) == 2


@pytest.mark.parametrize("budget", [500, 1000, 4000])
def test_the_budget_holds_with_pins(screen, budget):
    screen.change(fact="Prices are whole cents. " * 20)
    size = re.search(r"→ ([\d,]+) tokens", words(screen.change(budget=budget)))[1]
    assert int(size.replace(",", "")) <= budget


def test_an_edit_and_a_pin_outlive_the_budget_and_either_can_be_taken_back(screen, scratch_home):
    screen.change(fact="Ask Ada first.")
    assert "Rules 0 of 1" in words(screen.change(text="Only this.", **screen.form))
    screen.change(budget=1000)
    assert "\nOnly this.</textarea>" in screen.load() and "Ask Ada first." in screen.load()

    screen.change(unpin_fact="Ask Ada first.")
    screen.hand_over("codex")
    text = text_of(*written(scratch_home))
    assert "Only this." in text and "Ada" not in text and RULE not in text
    assert RULE in screen.change(discard="", strategy="ledger")


def test_it_shows_what_was_said_since_the_last_sync_and_says_that_an_edit_lacks_it(screen):
    screen.change(text="Only this.", **screen.form)
    long_log(screen.project).turn("Now the receipt.").write()
    assert "The session has gone on since" in screen.load()
    assert "Now the receipt." in screen.change(discard="", strategy="ledger")


def test_a_pin_is_still_a_pin_in_the_run_that_continues_here(screen, provider, monkeypatch):
    monkeypatch.setenv("CONTEXT_EXPLORER_MODEL", "vllm/scripted")
    screen.change(fact="Totals are in cents.")
    run = get_run(screen.post("here", **screen.form)["HX-Redirect"].rpartition("/")[2])
    [pinned] = [message.text for message in live_context(run).messages if message.pinned]
    assert "Totals are in cents." in pinned


def test_a_screen_that_another_tab_has_changed_writes_nothing(screen, scratch_home):
    screen.post("change", fact="From the other tab.")
    assert "Reload" in screen.hand_over("codex", 409).text
    assert not written(scratch_home)


@pytest.mark.parametrize(
    ("form", "status", "said"),
    [
        ({"to": "pi"}, 404, "pi was not found"),
        ({"to": "vim"}, 400, "Choose claude-code, codex, pi"),
        ({"project": "/no/such/folder"}, 404, "no folder"),
        ({"project": " "}, 400, "Name the folder"),
        ({"strategy": "magic"}, 400, "Unknown strategy"),
    ],
)
def test_a_bad_handover_is_explained(screen, form, status, said):
    assert said in screen.hand_over(status=status, **form).text


def test_an_empty_text_is_refused_and_the_draft_stands(screen):
    assert "empty" in screen.post("change", 400, text=" ", **screen.form).text
    assert RULE in screen.load()


def test_another_site_cannot_have_it_written(screen, scratch_home):
    screen.hand_over("codex", 403, headers=HEADERS | {"Origin": "https://stranger.test"})
    assert screen.client.get(f"{screen.url}/continue", headers=HEADERS).status_code == 405
    assert not written(scratch_home)


def test_under_a_login_it_is_a_download(screen, scratch_home, settings, tmp_path):
    settings.LOGIN_REQUIRED = True
    screen.client.force_login(User.objects.create(username="ada", is_staff=True))
    assert "Download for Claude Code" in screen.load()
    response = screen.hand_over("codex", project="/on/my/laptop")
    assert response["Content-Disposition"].startswith('attachment; filename="rollout-')
    (path := tmp_path / "got.jsonl").write_bytes(response.content)
    assert RULE in text_of(path) and "--session" not in text_of(path)
    assert Path(Subject.of_file(path).project).name == "laptop"
    assert not written(scratch_home)


def test_what_the_tool_s_own_compaction_lost_can_be_pinned(client, scratch_home):
    log = long_log(scratch_home).compact("Nothing much.").turn("Go on.")
    screen = Screen(client, sync_file(log.write())[0], scratch_home)
    tab = f"{screen.url}ions"
    theirs = client.get(tab, headers=HEADERS).text
    assert "Rules 0 of 1" in words(theirs)
    lost = re.search(r'id="theirs-rules-1"[^>]* value="([^"]*)"', theirs)[1]
    assert screen.post("change", 303, fact=lost, back=tab).url == tab
    assert f'name="unpin_fact" value="{RULE}"' in client.get(tab, headers=HEADERS).text
    assert f"which still hold:\n- {RULE}" in screen.load()
