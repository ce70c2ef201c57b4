"""Importing what the TypeScript original wrote."""

import pytest

from compaction.context.validity import problems
from explorer.common.errors import Refusal
from explorer.runs.files import directory
from explorer.runs.files.transfer.imports import import_runs
from explorer.runs.models import Run
from explorer.runs.store import runs, switches
from explorer.runs.store.contexts import live_context, replacement_of
from tests.support.histories import take_turn
from tests.support.original_run import PROMPT, RUN_ID, SUMMARY, write_original_run

pytestmark = pytest.mark.django_db

LIVE = [PROMPT["content"], SUMMARY["content"], "How far?", "", "420", "It is 420 km."]


@pytest.fixture
def folder(tmp_path):
    return write_original_run(tmp_path / "original")


def live(run_id=RUN_ID):
    messages = live_context(runs.get_run(run_id)).messages
    assert not problems(messages)
    return [message.text for message in messages]


def test_it_resumes_where_the_original_stopped(folder):
    (imported,) = import_runs(folder)
    run = imported.run
    assert live() == LIVE
    assert (run.title, run.turn_count, run.switch.card.turn.index) == ("A bicycle tour", 2, 0)
    assert (run.cost_usd, run.unpriced_calls) == (pytest.approx(0.022), 2)
    assert replacement_of(runs.get_card(RUN_ID, 1, "through-line-and-facts"))[-1].text == LIVE[-1]


def test_the_turn_that_its_transcript_lost_is_back_and_says_what_is_missing(folder):
    import_runs(folder)
    switches.restore(RUN_ID)
    assert live()[1:4] == ["Where to?", "Jütland.", "How far?"]
    assert "wget" in runs.get_turn(RUN_ID, 0).notices[0]


def test_importing_again_keeps_later_turns(folder):
    import_runs(folder)
    take_turn(RUN_ID)
    assert import_runs(folder)[0].outcome == "present"
    assert Run.objects.get().turn_count == 3


def test_its_own_files_in_the_shared_data_folder_are_left_alone():
    folder = write_original_run(directory.folder_of(RUN_ID))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    (imported,) = import_runs(folder)
    assert live(imported.run.id) == LIVE
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_read_the_same_however_they_were_saved(folder, encoding):
    for path in folder.iterdir():
        text = path.read_text(encoding="utf-8").replace("\n", " \r\n\r\n")
        path.write_bytes(text.encode(encoding))
    import_runs(folder)
    assert live() == LIVE


def test_a_bad_line_is_named_and_nothing_is_imported(folder):
    path = folder / "fanout.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"index": 1', b'"index": "one"'))
    with pytest.raises(Refusal, match=r"fanout\.jsonl, line 3: index"):
        import_runs(folder)
    assert not Run.objects.exists()
