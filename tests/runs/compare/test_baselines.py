"""Evidence, the loss view, pins, edits and handoffs, against the real server."""

import re

import pytest

from compaction import problems
from compaction.formats.records import from_json
from tests.support.comparisons import PADDING, SUMMARY, PageRun, reader, said, words

SUMMARISED = "/turns/2/probes/through-line-and-facts"


def literals(html, state):
    return re.findall(rf'class="literal {state}" name="\w+" value="([^"]*)"', html)


def is_valid(run):
    return not problems([message for data in run.context() for message in from_json(data)])


def test_a_priced_baseline_says_in_how_many_turns_it_pays_back(app, model):
    model.script = reader
    run = PageRun.with_ports(app, answerModel="openrouter/anthropic/claude-sonnet-4.5")
    assert re.search(r"pays back in \d+ turn", run.read())


def test_the_loss_view_marks_each_message_and_the_literals_that_went(run):
    html = run.read(f"{SUMMARISED}/loss")
    assert re.findall(r'<span class="fate">(\w+)', html) == ["kept"] + ["summarised"] * 6
    assert literals(html, "lost") == ["9312", "7755"]
    only = run.read(f"{SUMMARISED}/loss", lost="on")
    assert only.count('<span class="fate">') == 2
    assert literals(only, "lost") == ["9312", "7755"]
    assert PADDING.strip() not in only
    assert "6 dropped" in words(run.read("/turns/2/probes/truncate/loss"))


def test_a_lost_request_is_one_pin_from_being_kept(run):
    path = "/turns/2/probes/truncate/loss"
    assert "Requests 0 of 3 Last answer 0 of 1 Literals 0 of 3" in words(run.read())
    html = run.read(path)
    assert "Open todos" not in html, "a row with nothing to count folds away"
    lost = re.search(r'id="pins-requests-1"[^>]* value="([^"]*)"', html)[1]
    run.press("/pin", fact=lost)
    assert "Requests 1 of 3" in words(run.read(path))


def test_a_long_message_is_paged_and_no_literal_is_left_out(app):
    run = PageRun(app)
    run.ask(" ".join(f"see file_{n} <b>{PADDING}" for n in range(100)))
    path = "/turns/0/probes/truncate/loss"
    pages = int(re.search(r"Page 1 of (\d+)", run.read(path))[1])
    html = "".join(run.read(path, page=number + 1) for number in range(pages))
    assert pages > 1
    assert literals(html, "lost") == [f"file_{n}" for n in range(100)]
    assert re.sub(r'(?s)<ul class="scorecard.*?<svg', "", html).count("&lt;b&gt;") == 100


def test_a_pinned_literal_comes_back_with_no_call_and_stays_for_later_baselines(run, model):
    run.press("/pin", fact="9312")
    assert literals(run.read(f"{SUMMARISED}/loss"), "pinned") == ["9312"]
    assert "+ 1 pinned" in run.read()
    run.press(f"{SUMMARISED}/continue")
    assert "9312" in run.context_text()
    assert not model.requests
    run.ask("Go on")
    run.post("continue-from", turnIndex=3, probeId="truncate")
    assert run.context_text().count("9312") == 1
    assert is_valid(run)


def test_an_unpinned_fact_goes_with_the_next_baseline_and_the_others_stay(run):
    for fact in ("Never on Fridays", "Always in euros"):
        run.press("/pin", fact=fact)
    run.press(f"{SUMMARISED}/continue")
    run.ask("Go on")
    run.press("/pin", unpin_fact="Never on Fridays")
    run.press("/turns/3/probes/truncate/continue")
    assert "Fridays" not in run.context_text()
    assert run.context_text().count("Always in euros") == 1


def test_a_message_pinned_after_a_baseline_was_made_is_in_it_until_unpinned(run):
    run.press("/pin", message=3)
    run.press(f"{SUMMARISED}/continue")
    assert said("search").strip() in run.context_text()
    assert SUMMARY in run.context_text()
    assert is_valid(run)
    run.press("/pin", unpin_message=3)
    run.press(f"{SUMMARISED}/continue")
    assert "9312" not in run.context_text()


def test_pins_are_applied_to_the_baseline_in_force_keeping_its_edit_and_later_turns(run):
    run.press(f"{SUMMARISED}/adopt", summary="My own\r\nwords")
    run.ask("Later question")
    assert "Apply the pins" not in run.read(f"{SUMMARISED}/loss")
    run.press("/pin", fact="7755")
    assert "Apply the pins" in run.read(f"{SUMMARISED}/loss")
    run.press(f"{SUMMARISED}/adopt", keep_later=1)
    for text in ("My own\\nwords", "7755", "Later question"):
        assert text in run.context_text()
    assert "Apply the pins" not in run.read(f"{SUMMARISED}/loss")
    assert "as you edited it" in run.read()


def test_a_handoff_is_the_baseline_with_its_pins(run):
    run.press("/pin", fact="7755")
    text = run.read(f"{SUMMARISED}/handoff", download="")
    assert text.startswith("# ")
    assert SUMMARY in text
    assert "- 7755" in text
    assert PADDING not in text


def test_a_pin_leads_back_only_to_this_app(run):
    assert run.press("/pin", fact="a", back="/runs/x").headers["Location"] == "/runs/x"
    assert run.press("/pin", fact="a", back="//elsewhere.invalid/").status_code == 204


@pytest.mark.parametrize(
    ("path", "form", "remedy"),
    [
        ("/pin", {"fact": " "}, "Type a fact"),
        ("/pin", {"message": 99}, "no such message"),
        (f"{SUMMARISED}/adopt", {"summary": ""}, "summary is empty"),
        ("/turns/2/probes/title/adopt", {}, "no context to continue from"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(run, path, form, remedy):
    before = run.context()
    assert remedy in run.press(path, 400, **form).text
    assert run.context() == before
