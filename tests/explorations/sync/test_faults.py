"""A fault of the storage is named, and never taken for a deletion."""

import errno
from pathlib import Path

import pytest
from filelock import FileLock

from explorer.common.data_folder import data_dir
from explorer.common.errors import Refusal
from explorer.explorations.models import SourceSession
from explorer.explorations.sync.syncer import add_folder, problems, prune, sync
from tests.support.transcripts import ClaudeLog, gemini_message, write_lines

pytestmark = pytest.mark.django_db


def block(folder):
    """Root may open any folder, but nobody can open a link to itself."""
    aside = folder.rename(Path.home() / "aside")
    folder.symlink_to(folder)
    return lambda: (folder.unlink(), aside.rename(folder))


@pytest.mark.parametrize(
    "blocked",
    [".claude", ".claude/projects", ".claude/projects/-lossy-name", ".gemini/tmp", "added"],
)
def test_a_folder_that_cannot_be_read_is_reported_and_nothing_is_archived(blocked):
    home = Path.home()
    ClaudeLog().turn("one").write()
    add_folder(ClaudeLog("other").turn("two").write(home / "added" / "other.jsonl").parent)
    chat = [{"sessionId": "g", "projectHash": "h"}, gemini_message("1", "user", "three")]
    write_lines(home / ".gemini/tmp/shop/chats/session-1.jsonl", chat)
    sync()
    unblock = block(home / blocked)

    for report in (sync(), sync()):
        [problem] = report.problems
        assert problem.path.startswith(str(home / blocked))
        assert "cannot be read" in problem.error
        assert (report.sessions["archived"], prune()) == (0, 0)
    assert problems() == [problem]

    unblock()
    assert (sync().problems, SourceSession.objects.exclude(file=None).count()) == ([], 3)


def test_a_folder_that_was_never_readable_is_reported_too():
    folder = ClaudeLog().turn("one").write().parent
    ClaudeLog("near").turn("two").write(folder.with_name("-near") / "near.jsonl")
    block(folder)

    assert [problem.path for problem in sync().problems] == [str(folder)]
    assert [session.key for session in SourceSession.objects.all()] == ["near"]


def test_a_lock_that_cannot_be_opened_is_named():
    (data_dir() / "sync.lock").mkdir(parents=True)

    with pytest.raises(Refusal, match="delete it") as refusal:
        sync()
    assert str(data_dir() / "sync.lock") in str(refusal.value)


def test_a_read_only_mount_is_named(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(FileLock, "acquire", refuse)

    with pytest.raises(Refusal, match=r"Read-only file system.*CONTEXT_EXPLORER_DIR") as refusal:
        sync()
    assert str(data_dir()) in str(refusal.value)
