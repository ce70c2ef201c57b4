"""A run's directory follows the database."""

import errno
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from compaction.context.messages import assistant, user
from explorer.common.data_folder import data_dir
from explorer.runs.engine import turns
from explorer.runs.files import directory
from explorer.runs.files.directory import disk
from explorer.runs.models import Run
from explorer.runs.store import runs, switches
from tests.support.histories import fail_turn, files_of, land, new_run, take_turn
from tests.support.runs import ApiRun

pytestmark = pytest.mark.django_db

SUMMARY = "through-line-and-facts"


def lines(content):
    return [json.loads(line) for line in content.decode().splitlines()]


def segments(run_id):
    files = files_of(run_id)
    return [lines(files[name]) for name in sorted(files) if name.startswith("transcript")]


def identities(run_id):
    return {path.name: path.stat().st_ino for path in directory.folder_of(run_id).iterdir()}


def carry_on(run_id, index):
    switches.continue_from(run_id, index, SUMMARY)
    directory.update(run_id)


@pytest.fixture
def run_id():
    run_id = new_run()
    take_turn(run_id, "Alpha", tools=True)
    take_turn(run_id, "Beta")
    return run_id


def test_the_transcript_is_in_the_standard_session_format(run_id):
    (transcript,) = segments(run_id)
    call = {
        "type": "tool_use",
        "id": "call_0",
        "name": "calculator",
        "input": {"expression": "6*7"},
    }
    result = {"type": "tool_result", "tool_use_id": "call_0", "content": "42", "is_error": False}
    assert [(line["type"], line["message"]["content"]) for line in transcript[:4]] == [
        ("user", "Alpha"),
        ("assistant", [call]),
        ("user", [result]),
        ("assistant", "Because."),
    ]
    assert len({line["uuid"] for line in transcript}) == 6
    (meta,) = lines(files_of(run_id)["meta.json"])
    assert (meta["sessionId"], meta["type"]) == (run_id, "context-explorer")


def test_a_turn_is_appended_and_gives_what_a_rewrite_would(run_id):
    carry_on(run_id, 0)
    before = identities(run_id)
    fail_turn(run_id)
    take_turn(run_id, "Gamma")
    assert identities(run_id) | {"meta.json": 0} == before | {"meta.json": 0}
    assert files_of(run_id) == directory.render(run_id)
    statuses = [line["status"] for line in lines(files_of(run_id)["fanout.jsonl"])]
    assert statuses == ["complete", "complete", "failed", "complete"]


def test_continuing_freezes_a_segment_and_the_segments_hold_every_turn(run_id):
    carry_on(run_id, 0)
    (frozen,) = directory.folder_of(run_id).glob("transcript.*.jsonl")
    stamp = frozen.stat()
    take_turn(run_id, "Gamma")
    carry_on(run_id, 2)
    assert (frozen.stat().st_ino, frozen.stat().st_mtime_ns) == (stamp.st_ino, stamp.st_mtime_ns)
    first, second, live = segments(run_id)
    said = [line["message"]["content"] for line in first + second[1:]]
    assert [text for text in said if text in ("Alpha", "Beta", "Gamma")] == [
        "Alpha",
        "Beta",
        "Gamma",
    ]
    assert second[0]["predecessorSegment"] == frozen.name
    assert [(line["type"], line["summary"]) for line in live] == [
        ("umwelten_compaction", "Through-line and facts of turn 2")
    ]
    files = files_of(run_id)
    assert [line.get("continuedFrom") for line in lines(files["fanout.jsonl"])] == [
        None,
        None,
        SUMMARY,
    ]
    assert [line["payload"] for line in lines(files["facts.jsonl"])] == [{"text": "It is 42."}]


def test_switches_in_one_millisecond_keep_a_segment_each(run_id):
    for index in (0, 1, 0):
        switches.continue_from(run_id, index, SUMMARY)
    run = runs.get_run(run_id)
    run.switches.update(made_at=run.created_at)
    directory.rewrite(run_id)
    assert [segment[0].get("turnIndex") for segment in segments(run_id)] == [None, 0, 1, 0]


def test_a_rewrite_in_the_middle_of_a_turn_leaves_it_one_line(run_id):
    turn, _ = turns.begin(run_id, "Gamma")
    directory.rewrite(run_id)
    turns.settle(runs.get_run(run_id).turns.all())
    directory.update(run_id, turn.index)
    logged = lines(files_of(run_id)["fanout.jsonl"])
    assert [line["status"] for line in logged] == ["complete", "complete", "interrupted"]


def test_only_small_replacements_are_spelled_out():
    run_id = new_run()
    take_turn(run_id, text="Short.")
    take_turn(run_id, text="Long. " * 4000)
    short, long = (line["fanout"][-1] for line in lines(files_of(run_id)["fanout.jsonl"]))
    assert short["replacement"][-1] == {"role": "assistant", "content": "Short."}
    assert "replacement" not in long


def test_the_files_grow_linearly_even_if_baselines_keep_everything():
    run_id, sizes = new_run([user("Hello"), assistant("Hi")] * 20), []
    directory.rewrite(run_id)
    for _ in range(8):
        take_turn(run_id, text="Words. " * 200, keep=10_000)
        sizes.append(sum(map(len, files_of(run_id).values())))
    assert sizes[-1] - sizes[-2] == pytest.approx(sizes[2] - sizes[1], rel=0.01)


def test_a_run_without_turns_has_no_directory():
    directory.rewrite(run_id := new_run())
    directory.recover()
    assert not directory.folder_of(run_id).exists()


DAMAGE = {
    "torn": lambda folder: disk.append(folder / "fanout.jsonl", b'{"runId": "'),
    "missing": lambda folder: (folder / "transcript.jsonl").unlink(),
    "gone": lambda folder: directory.remove(folder.name),
    "no meta": lambda folder: (folder / "meta.json").write_text("[1"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("mend", [take_turn, lambda _: directory.recover()], ids=["turn", "start"])
def test_damage_is_mended(run_id, damage, mend):
    DAMAGE[damage](directory.folder_of(run_id))
    mend(run_id)
    assert files_of(run_id) == directory.render(run_id)


def test_recovery_catches_up_and_reads_no_turn_of_a_current_run(run_id):
    runs.rename(run_id, "Renamed")
    directory.recover()
    assert json.loads(files_of(run_id)["meta.json"])["title"] == "Renamed"
    with CaptureQueriesContext(connection) as queries:
        directory.recover()
    assert len(queries) == 1


def test_a_full_disk_is_logged_and_the_files_catch_up_later(run_id, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(disk, "replace", full)
        land(turns.reopen(run_id, 0, None))
        directory.rewrite(run_id)
    assert "No space left on device" in caplog.text
    take_turn(run_id, "Gamma")
    assert files_of(run_id) == directory.render(run_id)


def test_deleting_a_run_deletes_its_files(run_id, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        Run.objects.all().delete()
    assert not directory.folder_of(run_id).exists()


@pytest.mark.parametrize("bad_id", ["..", "../data", ".", "", "a/../.."])
def test_no_id_reaches_outside_its_own_folder(run_id, bad_id):
    directory.remove(bad_id)
    assert (data_dir() / run_id / "meta.json").exists()


@pytest.mark.slow
def test_the_server_keeps_the_directory_current(app):
    run = ApiRun(app)
    run.ask("One\u2028line")
    run.post("continue-from", turnIndex=0, probeId="truncate")
    run.ask("Two")
    logged = lines((app.data_dir / run.id / "fanout.jsonl").read_bytes())
    assert [(line["userText"], len(line["fanout"])) for line in logged] == [
        ("One\u2028line", 6),
        ("Two", 6),
    ]
