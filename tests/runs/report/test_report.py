"""The run report, as a command and as a page."""

import csv
import io
import json
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from compaction.context.usage import Usage
from explorer.runs.engine import turns
from explorer.runs.files import directory
from explorer.runs.models import Run
from explorer.runs.store import runs, switches
from fanout import Probe
from tests.support.histories import ANSWER, fail_turn, new_run, probe_again, take_turn
from tests.support.original_run import write_original_run

pytestmark = pytest.mark.django_db


def report(subject, *options):
    call_command("report", str(subject), *options, stdout=(out := io.StringIO()))
    return json.loads(out.getvalue()) if "--json" in options else out.getvalue()


@pytest.fixture
def run_id():
    run_id = new_run()
    take_turn(run_id)
    switches.continue_from(run_id, 0, "truncate")
    take_turn(run_id)
    turns.add_overhead(run_id, 1, "re-warm", Usage(600, 0, None, 1, None, 0.01).to_json())
    directory.update(run_id, 1)
    probe_again(run_id, 0)
    return run_id


def test_every_call_counts_and_the_total_is_the_runs(run_id):
    figures = report(run_id[:8], "--json")
    assert figures["total"]["costUsd"] == pytest.approx(2 * 0.002 + 3 * 0.006 + 0.01)
    assert figures["total"]["costUsd"] == pytest.approx(runs.get_run(run_id).cost_usd)
    title = next(probe for probe in figures["probes"] if probe["id"] == "title")
    assert (title["calls"], title["cachedTokens"], title["evaluatedTokens"]) == (3, 1620, 60)
    cached = 2 * 300 + 12 * 540
    assert figures["cacheSaved"]["tokens"] == cached
    assert figures["cacheSaved"]["msEstimate"] == 2 * cached
    assert [len(turn["switches"]) for turn in figures["turns"]] == [1, 0]


def test_the_cache_saves_the_difference_in_list_price(run_id, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    run_id = new_run(probes=())
    Run.objects.filter(id=run_id).update(answer_model="anthropic/claude-sonnet-4-5")
    take_turn(run_id, usage=Usage(prompt=3000, cached=2000, cache_write=1000))
    saved = 2000 * (3 - 0.3) / 1e6 - 1000 * (3.75 - 3) / 1e6
    assert report(run_id, "--json")["cacheSaved"]["usdEstimate"] == pytest.approx(saved)


def test_the_file_gives_the_same_report_as_the_run(run_id):
    from_file = report(directory.folder_of(run_id) / "fanout.jsonl", "--json")
    assert from_file | {"title": ""} == report(run_id, "--json") | {"title": ""}


def test_one_unknown_price_leaves_only_a_floor(run_id):
    take_turn(run_id, usage=replace(ANSWER, cost_usd=None, cached=None))
    answers = report(run_id, "--json")["answers"]
    assert not {"costUsd", "cachedTokens", "cachedShare"} & set(answers)
    assert answers["atLeast"] == {"costUsd": 0.004, "cachedTokens": 600, "evaluatedTokens": 400}
    assert "Answers cost: ≥ $0.0040." in report(run_id)


def test_the_originals_repeated_turn_counts_once(tmp_path):
    figures = report(write_original_run(tmp_path / "run"), "--json")
    assert (figures["answers"]["calls"], figures["answers"]["costUsd"]) == (2, 0.02)
    assert [switch["tokensAfter"] for switch in figures["turns"][0]["switches"]] == [30]
    assert "costUsd" not in figures["total"]


@pytest.mark.parametrize("label", ["=1+1", "\t+1", "-1", "@SUM(A1)", "\r\n=1"])
def test_no_cell_is_a_formula(label):
    take_turn(run_id := new_run(probes=(Probe("odd", label, question="?"),)))
    answer, probe = csv.DictReader(io.StringIO(report(run_id, "--csv")))
    assert probe["label"] == f"'{label.strip()}"
    assert (answer["cachedTokens"], answer["cacheWriteTokens"]) == ("300", "")


def test_an_exported_zip_is_read(run_id, tmp_path):
    call_command("export", run_id, tmp_path / "run.zip", stdout=io.StringIO())
    assert report(tmp_path / "run.zip", "--json")["total"] == report(run_id, "--json")["total"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CommandError, match=r"There is no file .*fanout\.jsonl"):
        report(tmp_path / "fanout.jsonl")


def test_the_page_draws_four_kinds_of_chart_and_its_downloads_agree(run_id, client):
    def get(path):
        return client.get(f"/runs/{run_id}/{path}", HTTP_HOST="localhost")

    page = get("report/").text
    for drawn in ("continued from Truncate", "Cumulative cost of", "Cached against", "of turn 2"):
        assert drawn in page
    assert get("report.json").json() == report(run_id, "--json")
    assert get("report.csv").content.decode("utf-8-sig").split() == report(run_id, "--csv").split()


def test_the_page_finds_a_turns_timeline(client):
    run_id = new_run(probes=(Probe("odd", "<b>Odd</b>", question="?"),))
    for _ in range(8):
        take_turn(run_id)
    page = client.get(f"/runs/{run_id}/report/?turn=2", HTTP_HOST="localhost").text
    assert "fan-out of turn 2" in page
    assert "fan-out of turn 3" not in page
    assert "<b>Odd" not in page


@pytest.mark.parametrize("prepare", [lambda _: None, fail_turn], ids=["no turn", "a failed turn"])
def test_the_page_opens_with_nothing_to_draw(client, prepare):
    prepare(run_id := new_run())
    assert client.get(f"/runs/{run_id}/report/", HTTP_HOST="localhost").status_code == 200
