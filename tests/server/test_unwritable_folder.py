"""Commands that only read, on a data folder or a target that takes no more bytes."""

import json
import shutil
import sys

import pytest

from tests.server.test_lifetime import refusal
from tests.server.test_restore import RELEASE, RUN
from tests.server.test_stored_data import obey_file_modes, posix_only
from tests.support.digests import cart_log

pytestmark = [pytest.mark.slow, posix_only]


def room_for(size):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


@pytest.fixture
def transcript(unstarted):
    cart_log().turn("And the tax?", "It is 19%.").write(path := unstarted.home / "cart.jsonl")
    return path


@pytest.fixture
def run(unstarted):
    unstarted.run("import", RELEASE / "run", check=True)
    return RUN


@pytest.mark.parametrize("command", ["compact", "report"])
def test_a_file_needs_neither_the_folder_nor_djangos_set_up(unstarted, transcript, command):
    unstarted.data_dir.write_text("not even a folder")
    check = "from django.apps import apps; assert not apps.ready"
    unstarted.command = [sys.executable, "-c", f"from explorer.cli import main; main(); {check}"]
    assert json.loads(unstarted.run(command, transcript, "--json", check=True).stdout)


def test_evaluate_prints_its_figures_with_nowhere_to_keep_its_report(unstarted, transcript):
    unstarted.data_dir.write_text("not even a folder")
    result = unstarted.run("evaluate", transcript, "--min-tokens=1", check=True)
    assert "Median tokens" in result.stdout
    assert "--report FILE" in result.stderr


def test_a_run_is_exported_from_a_read_only_folder(unstarted, run):
    for path in (*unstarted.data_dir.iterdir(), unstarted.data_dir):
        path.chmod(0o500)
    try:
        unstarted.run("export", run, "out", preexec_fn=obey_file_modes, check=True)
    finally:
        unstarted.data_dir.chmod(0o700)
    copies = (unstarted.home / "out", unstarted.data_dir / run)
    assert len({(folder / "history.jsonl").read_bytes() for folder in copies}) == 1


def test_an_export_that_fails_leaves_nothing_and_its_retry_does_not_nest(unstarted, run):
    target = unstarted.home / "new" / "out"
    message = refusal(unstarted.run("export", run, target, preexec_fn=room_for(10_000)))
    assert f"export to {target}" in message
    assert not target.parent.exists()
    shutil.copytree(RELEASE / "run", target / ".export.draft")  # What a kill would leave.
    assert unstarted.run("export", run, target).stdout.strip() == str(target)
    assert {path.name for path in target.iterdir()} == {
        path.name for path in (unstarted.data_dir / run).iterdir()
    }
