"""`report` on a session, `sessions usage`, and the pages of both."""

import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
from django.core.management import CommandError, call_command

from explorer.explorations.models import ContentsRow
from explorer.explorations.sync.syncer import sync_file
from tests.support.transcripts import SESSION, ClaudeLog, CodexLog
from tests.support.usage import MODEL, OUTPUT, READ, WRITE, BilledLog, wasteful_log

pytestmark = pytest.mark.django_db


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=io.StringIO())
    return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue()


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def get(client):
    return lambda path, **query: client.get(path, query, headers={"Host": "localhost"})


def test_a_file_and_its_stored_session_give_the_providers_figures():
    log = wasteful_log()
    report = run("report", log.write(), "--json")

    sent, lost = sum(log.prompts), log.prompts[5]
    cached = sum(log.prompts[:-1]) - lost
    output = 30 * len(log.prompts)
    assert report["total"].items() >= {
        "calls": len(log.prompts), "promptTokens": sent, "cachedTokens": cached,
        "cacheWriteTokens": sent - cached, "completionTokens": output,
    }.items()  # fmt: skip
    cost = cached * READ + (sent - cached) * WRITE + output * OUTPUT
    assert report["total"]["costUsd"] == pytest.approx(cost)
    assert [(b["call"], b["cause"], b["tokens"]) for b in report["cacheBreaks"]] == [
        (7, "idle", lost)
    ]
    context = report["context"]
    assert (context["tokens"], context["window"]) == (log.prompts[-1], 200_000)
    assert sum(part["tokens"] for part in context["parts"]) == context["tokens"]
    assert run("report", SESSION[:8], "--json") == report
    ContentsRow.objects.all().delete()
    assert run("report", SESSION[:8], "--json") == report


def test_the_report_is_by_default_of_this_folders_newest_session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CommandError, match="No session was started"):
        run("report")
    wasteful_log(cwd=str(tmp_path.resolve())).write()

    text = run("report", "--what-if")

    assert "The cache broke once, after a pause longer than its life" in text
    assert re.search(r"would have made 1 compaction, .* and saved about \$0\.\d\d", text)
    assert "Requests" in text


def test_a_live_session_is_told_when_compacting_pays_back():
    old = wasteful_log("old").write()
    live = wasteful_log("live", at=datetime.now(UTC) - timedelta(minutes=31)).write()
    assert "Compacting now pays back in" in run("report", live)
    assert "compactingNow" not in run("report", old, "--json")


def test_the_context_of_an_earlier_beat():
    path = (log := wasteful_log()).write()
    assert run("report", path, "--beat", 1, "--json")["context"]["tokens"] == log.prompts[3]
    with pytest.raises(CommandError, match="no beat 9: choose 1 to 3"):
        run("report", path, "--beat", 9)


def test_a_sub_agent_is_counted_once_under_its_parent():
    path = wasteful_log().write()
    child = (
        BilledLog("child").user("look around", isSidechain=True).reply("Seen.", isSidechain=True)
    )
    child.write(path.with_suffix("") / "subagents" / "agent-a1.jsonl")

    report, overall = run("report", path, "--json"), run("sessions", "usage", "--json")

    assert [each["calls"] for each in report["subagents"]] == [1]
    assert report["total"]["calls"] == overall["total"]["calls"] == 20
    assert len(rows(run("report", path, "--csv"))) == 20
    assert run("report", SESSION, "--json")["total"] == report["total"]
    [session] = overall["costliestSessions"]
    assert session["costUsd"] == pytest.approx(report["total"]["costUsd"])


def test_a_fork_adds_only_its_own_calls_breaks_and_files():
    log = wasteful_log()
    path = log.write()
    alone = run("sessions", "usage", "--json")
    log.session = "fork"
    log.lose_cache().turn("One more thing").write(path.with_name("fork.jsonl"))

    both, fork = run("sessions", "usage", "--json"), run("report", "claude-code:fork", "--json")

    assert both["total"]["calls"] == alone["total"]["calls"] + 1
    assert (alone["cacheBreaks"]["count"], both["cacheBreaks"]["count"]) == (1, 2)
    assert (fork["total"]["calls"], fork["copiedCalls"], len(fork["cacheBreaks"])) == (1, 19, 1)
    cart = next(each for each in fork["costliest"] if each["label"] == "cart.py")
    carried = [each["costliestFiles"][0]["carriedTokens"] for each in (alone, both)]
    assert carried[1] == carried[0] + cart["tokens"]


@pytest.mark.parametrize(
    ("by", "labels"),
    [
        ("day", ["2026-01-05", "2026-02-05"]),
        ("project", ["/big", "/small"]),
        ("model", [MODEL]),
        ("tool", ["claude-code"]),
    ],
)
def test_usage_is_grouped_and_the_groups_add_up(by, labels):
    BilledLog("a", cwd="/small", at=datetime(2026, 1, 5, tzinfo=UTC)).turn("Hello").write()
    wasteful_log("b", cwd="/big", at=datetime(2026, 2, 5, tzinfo=UTC)).write()
    usage = run("sessions", "usage", "--by", by, "--json")

    assert [group[by] for group in usage["groups"]] == labels
    assert sum(g["costUsd"] for g in usage["groups"]) == pytest.approx(usage["total"]["costUsd"])
    assert [row[by] for row in rows(run("sessions", "usage", "--by", by, "--csv"))] == labels
    assert run("sessions", "usage", "--since", "2026-02-01", "--json")["total"]["calls"] == 19
    assert run("sessions", "usage", "--project", "/small", "--json")["cacheBreaks"]["count"] == 0


def test_an_unknown_price_leaves_a_floor_and_a_bad_date_is_explained():
    BilledLog("priced").turn("Hello").write()
    ClaudeLog("unpriced").turn("Hello").write()

    total = run("sessions", "usage", "--json")["total"]

    assert "costUsd" not in total
    assert total["atLeast"]["costUsd"] > 0
    assert "Without a known price: 1 of 2 calls." in run("sessions", "usage")
    with pytest.raises(CommandError, match="'soon' is not a date"):
        run("sessions", "usage", "--since", "soon")


def test_no_cell_is_a_formula():
    path = BilledLog(cwd="=1+1").user("Hello").reply("Hi.", model="@SUM(A1)").write()
    assert rows(run("report", path, "--csv"))[0]["model"] == "'@SUM(A1)"
    assert rows(run("sessions", "usage", "--by", "project", "--csv"))[0]["project"] == "'=1+1"


def test_the_list_sorts_by_cost_and_by_fullness(get):
    wasteful_log("dear").compact("Short.").turn("Go on").write()
    BilledLog("full").turn("word " * 9000).write()
    CodexLog().turn("no counts").write()

    for order, first in {"cost": "Fix the cart", "fullness": "word", "newest": "no counts"}.items():
        titles = [each["title"] for each in run("sessions", "list", "--sort", order, "--json")]
        page = get("/explorations/", sort=order).text
        assert titles[0].startswith(first)
        assert re.findall(r'class="item-title[^>]*>([^<]*)<', page) == titles


def test_the_downloads_are_what_the_commands_print(get):
    url = sync_file(wasteful_log().write())[0].get_absolute_url()
    pairs = {
        f"{url}/report": ["report", SESSION],
        "/explorations/usage": ["sessions", "usage", "--by", "project"],
    }
    for path, command in pairs.items():
        assert get(f"{path}.json", days="all").json() == run(*command, "--json")
        text = get(f"{path}.csv").content.decode("utf-8-sig")
        assert rows(text) == rows(run(*command, "--csv"))


def test_odd_addresses_and_thin_sessions_break_no_page(get):
    logs = [wasteful_log(), ClaudeLog("asked").user("Unanswered"), CodexLog().turn("No counts")]
    urls = [sync_file(log.write())[0].get_absolute_url() for log in logs]
    for value, url in product(["0", "9" * 9, "\0"], [*urls, "/explorations/usage"]):
        assert get(url, **dict.fromkeys(["call", "open", "by", "days"], value)).status_code == 200
        assert get(url, beat=value).status_code == 200
    assert get(f"{urls[0]}/what-if", threshold="many").status_code == 400
    assert "cannot be replayed" in get(f"{urls[2]}/what-if").text


def test_a_folder_and_a_filter_that_matches_nothing_are_explained():
    folder = BilledLog().turn("Find the bug").write().parent

    with pytest.raises(CommandError, match=r"is a folder\. Name one transcript"):
        run("report", folder)
    assert "Usage by day (UTC)" in run("sessions", "usage")
    assert "matches these filters" in run("sessions", "usage", "--source", "codex")
