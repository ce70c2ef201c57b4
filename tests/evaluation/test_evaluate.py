import io
import json
import re
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from compaction import Plan, Strategy
from compaction.registry import _registry
from tests.support.handover import RULE, long_log

pytestmark = pytest.mark.django_db(transaction=True)

KEY = "sk-ant-api03-" + "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0Lm" * 2


def evaluate(*arguments):
    out = io.StringIO()
    words = map(str, ("--min-tokens=5000", "--budget=1000", *arguments))
    call_command("evaluate", *words, stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue()


def by_id(table):
    return {each["strategy"]: each for each in table["strategies"]}


@pytest.fixture
def folder(tmp_path):
    """Two sessions, one of which its tool compacted, and a file that is none."""
    later = ("What next?", "I will test shop/total.py again.")
    long_log("/shop", session="one").turn(*later).write(tmp_path / "a.jsonl")
    second = long_log("/shop", session="two").turn(f"The key is {KEY}").turn("Go on.")
    second.compact("We edited total.py. " * 60).turn(*later).write(tmp_path / "deep/b.jsonl")
    (tmp_path / "notes.json").write_text('{"colour": "red"}')
    return tmp_path


def test_each_free_strategy_and_the_tool_are_scored(folder):
    found = evaluate(folder, folder / "a.jsonl", "--budget=2000", "--json")
    small, large = found["beforePrompts"]
    assert (found["files"], small["budget"], large["budget"]) == (3, 1000, 2000)
    assert (small["cuts"], small["sessions"]) == (5, 2)
    assert [Path(each["path"]).name for each in found["unread"]] == ["notes.json"]
    assert list(by_id(small)) == ["ledger", "mask-tool-output", "recent", "truncate"]
    ledger, truncate = (by_id(small)[name]["rows"] for name in ("ledger", "truncate"))
    assert (ledger["rules"]["share"], truncate["rules"]["share"]) == (1, 0)
    assert ledger["rules"]["interval"] == [pytest.approx(0.342, abs=0.001), 1]
    assert ledger["neededLiterals"]["share"] == 1 and "todos" not in ledger

    own, beside = (by_id(found["ownCompactions"])[name] for name in ("own", "ledger"))
    assert (own["rows"]["rules"]["share"], own["rows"]["changedFiles"]["share"]) == (0, 1)
    assert beside["medianTokensAfter"] <= own["medianTokensAfter"]


def test_the_report_stands_alone_and_holds_no_text_of_a_session(folder):
    printed = evaluate(folder, "--report", folder / "report.html")
    assert re.search(r"Rules +100% \(34–100\)", printed)
    html = (folder / "report.html").read_text("utf-8")
    assert 'class="chart-interval"' in html and "100% (34–100)" in html and ".chart-bars" in html
    assert not re.search(r"<script|<link|src=|url\(", html) and RULE not in html


def test_another_package_s_strategies_take_part_and_cannot_win_by_staying_large(
    folder, monkeypatch
):
    async def hoard(job):
        return Plan(keep=job.open)

    async def crash(job):
        raise KeyError("oops")

    for plan in (hoard, crash):
        monkeypatch.setitem(_registry(), plan.__name__, Strategy(plan.__name__, "", "", plan))
    found = by_id(evaluate(folder, "--json")["beforePrompts"][0])
    assert (found["hoard"]["overBudget"], found["hoard"]["rows"]["rules"]["share"]) == (5, 0)
    assert (found["crash"]["failures"], found["crash"]["error"]) == (5, "KeyError: 'oops'")
    assert "crash failed at 5 cuts" in evaluate(folder)


def test_a_model_is_used_only_when_asked_for_and_agreed_to(folder, provider, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    evaluate(folder)
    asked = (folder, "--strategy=through-line-and-facts", "--model=anthropic/claude-sonnet-4-5")
    with pytest.raises(CommandError, match="Nothing was sent"):
        evaluate(*asked)
    with pytest.raises(CommandError, match="needs a key"):
        evaluate(*asked, "--yes")
    assert not provider.requests
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")

    found = evaluate(*asked, "--yes", "--json")
    written = by_id(found["beforePrompts"][0])["through-line-and-facts"]
    assert written["cuts"] == 5, written.get("error")
    assert found["usage"]["costUsd"] > 0
    sent = json.dumps(provider.requests)
    assert "The key is" in sent and KEY not in sent


def test_a_continued_session_counts_with_its_origin(folder, scratch_home):
    (scratch_home / ".claude").mkdir()
    out = io.StringIO()
    call_command("resume", str(folder / "a.jsonl"), "--budget=99999", "--json", stdout=out)
    path = Path(json.loads(out.getvalue())["path"])
    last = json.loads([line for line in path.read_text().splitlines() if '"uuid"' in line][-1])
    with path.open("a") as file:
        for number in range(2):
            row = last | {"uuid": f"new-{number}", "parentUuid": last["uuid"], "type": "user"}
            last = row | {"timestamp": "2099-01-01T00:00:00Z"}
            print(json.dumps(last | {"message": {"role": "user", "content": "On."}}), file=file)
    alone, both = (
        evaluate(folder / "a.jsonl", *more, "--json")["beforePrompts"][0] for more in ([], [path])
    )
    assert both["cuts"] > alone["cuts"] and both["sessions"] == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nowhere"], "no file or folder"),
        (["--strategy=magic"], "Unknown strategy"),
        (["--model=vllm/scripted"], "needs a strategy that uses one"),
        (["--min-tokens=900000"], "lower --min-tokens"),
        (["--report=no/such/report.html"], "a folder that exists"),
        (["--budget=9999999999"], "whole number"),
    ],
)
def test_bad_input_is_explained(folder, arguments, said):
    with pytest.raises(CommandError, match=said):
        evaluate(folder / "a.jsonl", *arguments)
