import json
import os
import time
from pathlib import Path

import pytest

from explorer.digests.models import Digest
from explorer.explorations.exploration import Exploration
from explorer.explorations.lookup import resolve
from explorer.explorations.models import SourceFile, SourceSession
from explorer.explorations.saved.membership import all_saved, save_in, sessions_of
from explorer.explorations.sync import writer
from explorer.explorations.sync.syncer import add_folder, sync
from explorer.explorations.sync.uploads import add_upload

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
