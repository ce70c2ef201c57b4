import stat
import sys
from pathlib import Path

import pytest

from explorer.common.atomic import write_atomically


def test_a_write_that_fails_halfway_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    path = tmp_path / "file"
    write_atomically(path, b"old")

    def fill_the_disk(draft, content):
        draft.write_text("ne")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"new")

    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"file": b"old"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_only_a_private_file_is_hidden_from_others(tmp_path):
    (tmp_path / "usual").touch()
    write_atomically(tmp_path / "open", b"")
    write_atomically(tmp_path / "private", b"", private=True)

    modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()}
    assert (modes["open"], modes["private"]) == (modes["usual"], 0o600)
