import io
import json
import os
import time
from pathlib import Path

import pytest
from django.core.management import call_command

from explorer.digests.models import Digest
from explorer.explorations.drafts.store import read_draft, revising
from explorer.explorations.exploration import Exploration
from explorer.explorations.lookup import resolve
from explorer.explorations.models import SourceFile, SourceSession
from explorer.explorations.saved.membership import all_saved, save_in, sessions_of
from explorer.explorations.search.full_text import search
from explorer.explorations.sync import writer
from explorer.explorations.sync.syncer import add_folder, sync
from explorer.explorations.sync.uploads import all_uploads, find_upload
from tests.support.exports import chatgpt, zipped
from tests.support.uploads import add_upload

pytestmark = pytest.mark.django_db


def listed(*texts):
    roles = ["user", "assistant"] * len(texts)
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    return json.dumps([{"role": "system", "content": "Be brief."}, *messages]).encode()


def upload(*texts):
    [session] = add_upload("conversation.json", [listed(*texts)])
    return session


def said(session):
    return [entry.message.text for entry in session.entries()][1:]


def digest(session):
    metrics = {"messages": session.entry_count}
    return Digest.objects.create(session=session, fingerprint=session.fingerprint, metrics=metrics)


THREE = [["hi", "oak"], ["hi", "elm", "and?", "ash"], ["hi", "fir"]]


def test_three_lists_of_one_name_and_opening_are_three_sessions():
    sessions = [upload(*texts) for texts in THREE]

    assert sync().files_read == 0
    assert [said(resolve(session.public_id)) for session in sessions] == THREE


@pytest.mark.parametrize("which", range(3))
def test_a_file_joins_the_namesake_that_it_continues(which):
    sessions = [upload(*texts) for texts in THREE]

    assert upload(*THREE[which], "more", "yew") == sessions[which]
    assert upload(*THREE[which], "more") == sessions[which]
    assert said(sessions[which]) == [*THREE[which], "more", "yew"]
    assert SourceSession.objects.count() == 3


def test_namesakes_in_a_folder_keep_their_rows_when_they_are_rewritten(tmp_path):
    paths = [add_folder(tmp_path) / name / "conversation.json" for name in "abc"]
    for path, texts in zip(paths, THREE, strict=True):
        path.parent.mkdir()
        path.write_bytes(listed(*texts))
    sync()
    before = dict(SourceSession.objects.values_list("path", "pk"))
    paths[2].write_bytes(listed(*THREE[0], "again"))
    sync()

    assert len(before) == 3
    assert dict(SourceSession.objects.values_list("path", "pk")) == before


@pytest.fixture
def upload_as_first_released(monkeypatch):
    """Any file of the name is the stored session. Each upload is a little later than the last."""

    def careless(*texts):
        with monkeypatch.context() as patch:
            patch.setattr(writer, "stored_version", lambda rows: SourceSession.objects.first())
            session = upload(*texts)
        newest = SourceFile.objects.latest("pk")
        os.utime(newest.path, ns=(time.time_ns(),) * 2)
        return session

    return careless


def mark_as_first_released():
    for file in SourceFile.objects.all():
        status = Path(file.path).stat()
        file.signature = f"v1 {status.st_size}@{status.st_mtime_ns}"
        file.save()


@pytest.mark.parametrize("digested", [0, 1])
def test_what_was_overwritten_returns_with_its_digest_and_its_explorations(
    upload_as_first_released, tmp_path, digested
):
    for number, texts in enumerate(THREE):
        session = upload_as_first_released(*texts)
        save_in(tmp_path, Exploration.of([session], ""), f"after {number}")
        if number == digested:
            digest(session)
    assert [said(session) for session in SourceSession.objects.all()] == [THREE[1]]
    mark_as_first_released()

    sync()

    assert sorted(map(said, SourceSession.objects.all())) == sorted(THREE)
    assert [(said(d.session), d.is_stale) for d in Digest.objects.all()] == [
        (THREE[digested], False)
    ]
    saved = {each.name: said(*sessions_of(each)) for each in all_saved()[0]}
    assert saved == {"after 0": THREE[0], "after 1": THREE[1], "after 2": THREE[1]}


def stored():
    return sorted(said(session) for session in SourceSession.objects.all())


def export(*conversations):
    return add_upload("export.zip", [zipped({"conversations.json": list(conversations)})])


def test_a_newer_export_updates_even_to_a_shorter_chat_and_an_older_one_does_not():
    old = chatgpt("a", "one", "oak", "two", "elm")
    first = export(old, chatgpt("b", "one", "oak"))
    export(chatgpt("a", "one", "fir", at=9_000_000_000), chatgpt("b", "one", "oak"))
    export(old)

    assert {session.pk for session in first} == {s.pk for s in SourceSession.objects.all()}
    assert (said(resolve("chatgpt:a")), search("elm")) == (["fir"], [])


def test_deleting_an_upload_takes_all_that_was_made_of_it():
    kept, doomed = upload("hi", "oak"), upload("hi", "walrus")
    digest(doomed)
    with revising(doomed.public_id) as draft:
        draft.pins.append("walrus")

    assert find_upload(doomed.public_id).delete() == 1

    sync()
    assert (list(SourceSession.objects.all()), search("walrus")) == ([kept], [])
    assert (Digest.objects.count(), read_draft(doomed.public_id).pins) == (0, [])
    assert not Path(doomed.path).parent.exists()


def test_a_conversation_that_another_export_holds_outlives_a_deleted_one():
    same = chatgpt("same", "one", "oak")
    export(chatgpt("grown", "one", "elm", "two", "walrus", at=9_000_000_000), same)
    export(chatgpt("grown", "one", "elm"), same)
    for session in SourceSession.objects.all():
        digest(session)

    assert all_uploads()[-1].delete() == 0

    assert (stored(), search("walrus")) == ([["elm"], ["oak"]], [])
    assert [each.session.key for each in Digest.objects.all()] == ["same"]


def test_the_terminal_adds_lists_and_deletes(tmp_path):
    def run(*words):
        call_command("sessions", *words, "--json", stdout=(out := io.StringIO()))
        return json.loads(out.getvalue())

    (path := tmp_path / "conversations.json").write_text(json.dumps([chatgpt("a", "one", "oak")]))
    [added] = run("add", str(path))

    assert (added["sessions"], run("uploads")) == (1, [added])
    assert run("delete", added["id"], "--yes") == {"id": added["id"], "removed": 1}
    assert (run("uploads"), stored(), path.exists()) == ([], [], True)
