"""Browsing history in the admin."""

import io
import json
import re
import zipfile

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from explorer.runs.files import directory
from explorer.runs.models import Card, Run, Turn
from explorer.runs.store.runs import get_run
from tests.support.histories import fail_turn, files_of, new_run, take_turn
from tests.support.runs import ApiRun

RUNS = "/admin/runs/run/"


@pytest.fixture
def admin(db):
    client = Client(HTTP_HOST="localhost")
    client.get("/admin/")
    return client


@pytest.fixture
def runs(db):
    new_run()
    take_turn(tidy := new_run(), "About <b>otters</b>", "Otters swim.")
    take_turn(tidy, "More otters")
    fail_turn(failed := new_run(), "About badgers")
    return tidy, failed


@pytest.mark.parametrize("url", [RUNS, "/admin/runs/turn/"])
def test_a_time_names_its_zone(admin, runs, url):
    cells = re.findall(r'<td class="field-\w+_at[^>]*>([^<]*)', admin.get(url).text)
    assert cells
    assert all(cell.endswith(" UTC") for cell in cells)


def listed(admin, url, **query):
    response = admin.get(url, query)
    return list(response.context["cl"].result_list), response.context["totals"]


@pytest.mark.parametrize("word", ["ПРИВЕТ", "école", "οδός", "(é.*)"])
def test_search_ignores_case_in_every_alphabet(admin, runs, word):
    take_turn(run := new_run(), "Привет, ÉCOLE", "ΟΔΌΣ (É.*)")
    for card in Card.objects.filter(turn__run=run):
        card.result_json["text"] = "Привет, ÉCOLE, ΟΔΌΣ (É.*)"
        card.save()
    for url, expected in {
        RUNS: Run.objects.filter(pk=run),
        "/admin/runs/turn/": Turn.objects.filter(run=run),
        "/admin/runs/card/": Card.objects.filter(turn__run=run),
    }.items():
        assert set(listed(admin, url, q=word)[0]) == set(expected) != set()
    assert re.findall(r'id="listed-(.+?)"', admin.get("/run-list", {"q": word}).text) == [run]


def test_search_and_filters_narrow_the_totals(admin, runs):
    tidy, failed = map(get_run, runs)
    assert listed(admin, RUNS) == ([failed, tidy], {"Runs": "2", "Turns": "3", "Cost": "≥ $0.0160"})
    assert listed(admin, RUNS, q="otters") == (
        [tidy],
        {"Runs": "1", "Turns": "2", "Cost": "$0.0160"},
    )
    assert listed(admin, RUNS, status="failed")[0] == [failed]
    assert listed(admin, RUNS, answer_model="ollama/other")[0] == []
    assert listed(admin, "/admin/runs/turn/")[1]["Cached"] == "≥ 600"
    cards, totals = listed(admin, "/admin/runs/card/", outcome="rebuilt", q="turn")
    assert ({card.probe_id for card in cards}, totals["Cost"]) == (
        {"through-line-and-facts"},
        "$0.0080",
    )


def test_turns_and_results_are_read_in_place_as_text(admin, runs):
    page = admin.get(f"{RUNS}{runs[0]}/change/").text
    for text in ("About &lt;b&gt;otters", "Otters swim.", "Open loops of turn 1", "cache hit 96%"):
        assert text in page
    assert f'href="/runs/{runs[0]}"' in page


def test_history_cannot_be_changed(admin, runs):
    for row in (Turn.objects.first(), Card.objects.first()):
        url = f"/admin/runs/{row._meta.model_name}/{row.pk}"
        assert admin.get(f"{url}/change/").status_code == 200
        assert {admin.post(f"{url}/{verb}/").status_code for verb in ("change", "delete")} == {403}
    assert admin.get(f"{RUNS}add/").status_code == 403


def test_a_longer_run_takes_no_more_queries(admin, runs):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for url in (f"{RUNS}{runs[0]}/change/", "/admin/runs/turn/", "/admin/runs/card/"):
                admin.get(url)
        return len(captured)

    before = queries()
    for _ in range(3):
        take_turn(runs[0])
    assert queries() <= before


def test_the_export_action_zips_the_chosen_runs(admin, runs):
    response = admin.post(RUNS, {"action": "export", "_selected_action": runs})
    names = zipfile.ZipFile(io.BytesIO(response.content)).namelist()
    assert {name.split("/")[0] for name in names} == set(runs)


def test_renaming_and_deleting_reach_the_files(admin, runs, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        admin.post(f"{RUNS}{runs[0]}/change/", {"title": "Otters"})
        admin.post(RUNS, {"action": "delete_selected", "_selected_action": runs[1], "post": "yes"})
    assert json.loads(files_of(runs[0])["meta.json"])["title"] == "Otters"
    assert not Run.objects.filter(id=runs[1]).exists()
    assert not directory.folder_of(runs[1]).exists()


@pytest.mark.browser
def test_the_admin_and_the_report_work_under_the_content_security_policy(app, new_page):
    run = ApiRun(app)
    run.ask("Where do puffins nest?")
    page = new_page(viewport={"width": 390, "height": 800})
    page.goto(f"{app.url}{RUNS}?q=puffins")
    page.locator("#action-toggle").check()
    page.locator("select[name=action]").select_option("export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Go").click()
    assert download.value.suggested_filename == f"run-{run.id}.zip"
    page.get_by_role("link", name="Report", exact=True).click()
    assert page.get_by_role("group", name="Context size by turn").bounding_box()["width"] > 200
    assert page.evaluate("document.documentElement.scrollWidth") == 390
