"""Exporting a run and importing it again."""

import io
import json
import shutil
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.forms.models import model_to_dict
from hypothesis import given, settings
from hypothesis import strategies as st

from compaction.context.messages import assistant, user
from explorer.common.errors import Refusal
from explorer.runs.engine import turns
from explorer.runs.files import directory
from explorer.runs.files.transfer import bundles
from explorer.runs.files.transfer.exports import export_folder
from explorer.runs.files.transfer.imports import import_runs
from explorer.runs.models import Run
from explorer.runs.store import runs, switches
from explorer.runs.store.contexts import live_context
from explorer.runs.store.shapes import run_json
from tests.support.histories import fail_turn, files_of, new_run, probe_again, take_turn

pytestmark = pytest.mark.django_db

texts = st.text(min_size=1, max_size=20).filter(str.strip)
indexes = st.integers(0, 2)


def pin(run_id, fact):
    run = runs.get_run(run_id)
    run.pinned_positions, run.pinned_facts = [run.next_position - 1], [fact]
    run.commit()


steps = st.one_of(
    st.tuples(st.just(take_turn), texts, texts),
    st.tuples(st.just(lambda run_id: take_turn(run_id, tools=True, skip=2))),
    st.tuples(st.just(fail_turn), texts),
    st.tuples(st.just(probe_again), indexes),
    st.tuples(st.just(switches.continue_from), indexes, st.just("through-line-and-facts")),
    st.tuples(st.sampled_from([switches.restore, switches.undo])),
    st.tuples(st.sampled_from([runs.rename, pin]), texts),
    st.tuples(st.just(turns.add_overhead), indexes, st.just("re-warm"), st.just({"costUsd": 0.1})),
)


def everything(run_id):
    run = runs.get_run(run_id)
    messages = live_context(run).messages
    files = directory.render(run_id)
    del files["meta.json"]
    row = model_to_dict(run, exclude=["imported_at", "switch"])
    return row, run_json(run, full=True), messages, [m.pinned for m in messages], files


def forget(run_id):
    Run.objects.filter(id=run_id).delete()
    directory.remove(run_id)


def command(*words):
    call_command(*map(str, words), stdout=(out := io.StringIO()))
    return out.getvalue().strip()


@pytest.fixture
def run_id():
    run_id = new_run()
    take_turn(run_id, tools=True)
    switches.continue_from(run_id, 0, "truncate")
    take_turn(run_id)
    return run_id


@pytest.fixture
def exported(run_id, tmp_path):
    return Path(command("export", run_id, tmp_path / "export"))


@settings(max_examples=15)
@given(seeded=st.booleans(), prompt=st.text(max_size=5), history=st.lists(steps, max_size=7))
def test_any_run_comes_back_whole(seeded, prompt, history):
    run_id = new_run([user("Hello"), assistant("Hi")] if seeded else [], system_prompt=prompt)
    take_turn(run_id)
    for step, *arguments in history:
        with suppress(Refusal):
            step(run_id, *arguments)
    before = everything(run_id)
    with tempfile.TemporaryDirectory() as folder:
        export_folder(runs.get_run(run_id), Path(folder))
        forget(run_id)
        import_runs(Path(folder))
    assert everything(run_id) == before


def test_the_zip_from_the_page_comes_back_and_its_switch_can_be_undone(run_id, client, tmp_path):
    before, response = (
        everything(run_id),
        client.get(f"/runs/{run_id}/export.zip", HTTP_HOST="localhost"),
    )
    assert response["Content-Disposition"].startswith("attachment")
    (path := tmp_path / "run.zip").write_bytes(response.content)
    assert f"{run_id}/transcript.jsonl" in zipfile.ZipFile(path).namelist()
    forget(run_id)
    assert json.loads(command("import", path, "--json"))["runs"][0]["outcome"] == "imported"
    assert everything(run_id) == before
    switches.undo(run_id)
    assert len(live_context(runs.get_run(run_id)).messages) == 7


def test_a_turn_that_was_under_way_comes_back_interrupted(run_id, tmp_path):
    turns.begin(run_id, "And then?")
    command("export", run_id[:6], tmp_path / "run.zip")
    forget(run_id)
    (imported,) = import_runs(tmp_path / "run.zip")
    assert imported.run.turns.last().status == "interrupted"


def test_an_older_export_changes_nothing(run_id, exported):
    take_turn(run_id, "Later")
    before = everything(run_id)
    assert command("import", exported).startswith("Already here")
    assert (everything(run_id), Run.objects.count()) == (before, 1)


def test_an_export_that_went_another_way_becomes_one_copy(run_id, exported, tmp_path):
    take_turn(run_id, "There")
    elsewhere = command("export", run_id, tmp_path / "elsewhere")
    forget(run_id)
    import_runs(exported)
    take_turn(run_id, "Here")
    assert [import_runs(Path(elsewhere))[0].outcome for _ in range(2)] == ["copied", "present"]
    assert {run.turns.last().question for run in Run.objects.all()} == {"Here", "There"}


def test_the_data_folder_restores_a_lost_database(run_id):
    before = everything(run_id)
    Run.objects.all().delete()
    import_runs(directory.folder_of(run_id).parent)
    assert everything(run_id) == before


def test_an_export_never_lands_among_other_files(run_id, tmp_path):
    (tmp_path / "facts.jsonl").write_text("mine")
    assert command("export", run_id, tmp_path) == command("export", run_id, tmp_path)
    assert (tmp_path / "facts.jsonl").read_text() == "mine"
    assert {p.name: p.read_bytes() for p in (tmp_path / run_id).iterdir()} == files_of(run_id)


def test_an_unknown_or_ambiguous_id_lists_the_choices(tmp_path):
    for name in ("ab1", "ab2"):
        Run.objects.create(id=name, title=f"Run {name}", turn_count=1)
    with pytest.raises(CommandError, match=r"(?s)Several runs.*Run ab2"):
        command("export", "ab", tmp_path)
    with pytest.raises(CommandError, match=r"(?s)No run's id begins with 'x'.*Run ab1"):
        command("export", "x", tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("history.jsonl", '"type": "switch",', '"type" "switch",', "line 2: not JSON"),
        ("history.jsonl", '"index": 1,', '"index": 7,', "line 3: turn 1 should come next"),
        ("history.jsonl", '"status": "complete"', '"status": "odd"', "line 1: status"),
        ("history.jsonl", '"role": "tool"', '"role": "robot"', "line 1: role"),
        ("history.jsonl", '"costUsd": 0.002', '"costUsd": "much"', "line 1: costUsd"),
        ("history.jsonl", '"kind": "facts"', '"kind": "../out"', "line 1: records.0.kind"),
        ("history.jsonl", '"context": [[0, 5]]', '"context": [[0, 99]]', "line 1: the span"),
        ("history.jsonl", '"latencyMs": 900', '"latencyMs": -1', "line 1: latencyMs is -1"),
        ("meta.json", '"turnCount": 2', '"turnCount": 3', "line 1: it counts 3 turns"),
        ("meta.json", '"formatVersion": 1', '"formatVersion": 2', "line 1: A later release"),
    ],
)
def test_a_damaged_file_is_named_with_its_line(run_id, exported, name, old, new, complaint):
    forget(run_id)
    (exported / name).write_text((exported / name).read_text().replace(old, new, 1))
    with pytest.raises(CommandError, match=f"{name}, {complaint}"):
        command("import", exported)
    assert not Run.objects.exists()


def test_an_imported_id_or_link_cannot_lead_elsewhere(run_id, exported):
    meta = json.loads((exported / "meta.json").read_text())
    meta["sessionId"], meta["run"]["origin"] = "../backups", {"url": "javascript:alert(1)"}
    (exported / "meta.json").write_text(json.dumps(meta, indent=2))
    (imported,) = import_runs(exported)
    assert (len(imported.run.id), imported.run.origin) == (36, {})


def test_what_is_no_export_is_refused(exported, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "cut", "zip", exported))
    archive.write_bytes(archive.read_bytes()[:200])
    (tmp_path / "empty").mkdir()
    complaints = {"cut.zip": "not a whole zip", "empty": "holds no run", "none": "does not exist"}
    for name, complaint in complaints.items():
        with pytest.raises(CommandError, match=complaint):
            command("import", tmp_path / name)


def test_an_export_with_a_newer_title_is_not_taken_for_present(run_id, exported, tmp_path):
    runs.rename(run_id, "Renamed elsewhere")
    renamed = Path(command("export", run_id, tmp_path / "renamed"))
    forget(run_id)
    import_runs(exported)
    assert import_runs(renamed)[0].outcome == "copied"


def test_a_file_is_refused_for_its_size_and_for_a_number_that_is_none(tmp_path, monkeypatch):
    (file := tmp_path / "fanout.jsonl").write_text('{"costUsd": NaN}')
    with pytest.raises(Refusal, match=r"line 1: .*NaN is no JSON number"):
        bundles.read_lines(file)
    monkeypatch.setattr(bundles, "MAX_FILE_BYTES", 10)
    with pytest.raises(Refusal, match="is larger than"):
        bundles.read_lines(file)
    packed = Path(shutil.make_archive(tmp_path.with_suffix(".run"), "zip", tmp_path))
    with pytest.raises(Refusal, match=r"fanout\.jsonl unpacks to"), bundles.run_folders(packed):
        pass
