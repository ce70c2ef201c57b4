"""What a command's FILE|ID argument and its --model name.

A file is read without Django's set-up, which takes longer than the work, and so without the data
folder, which may be full or read-only. That is why the database's modules are imported late.
"""

import asyncio
from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from compaction import Model
from explorer.common.database import has_database
from explorer.common.startup import set_up_django
from explorer.console.database import open_database
from explorer.console.output import Output
from explorer.transcripts.registry import describe_skipped
from explorer.transcripts.stores import check_is_no_missing_file, is_file, newest_session
from explorer.transcripts.subjects import Subject

if TYPE_CHECKING:
    from explorer.runs.report.reports import RunReport
    from explorer.usage.reported import Reported


def chosen_subject(options: Namespace, out: Output, project: Path = Path()) -> Subject:
    name = _named(options.subject, project, options, out)
    subject = Subject.of_file(name, options.beat, whole=options.whole) if is_file(name) else None
    if subject is None or (subject.run_id and has_database()):  # It has a run's pins and tools.
        sync = _open_store(options, out)
        from explorer.explorations.subjects import find_subject

        subject = find_subject(name, options.beat, whole=options.whole, sync=sync)
    if options.subject is None:
        out.note(f"The newest session here: {subject.title} ({subject.session_id})")
    note_skipped(out, subject.skipped)
    subject.check()
    return subject


def chosen_report(options: Namespace, out: Output) -> "Reported | RunReport":
    from explorer.usage.reported import Reported, is_run_export

    name = _named(options.run, Path(), options, out)
    if is_file(name):
        if not is_run_export(path := Path(name).expanduser()):
            return Reported.of_file(path.absolute())
        if path.is_file() or not has_database():  # A folder may have the name of a stored run.
            set_up_django()
            from explorer.runs.report.reports import RunReport

            return RunReport.of_file(path)
    sync = _open_store(options, out)
    from explorer.explorations.usage.lookup import find_report

    return find_report(name, sync=sync)


def chosen_model(loop: asyncio.Runner, name: str | None, subject: Subject | None = None) -> Model:
    """The named model, a Run's own, or else the one that a new run starts with."""
    from explorer import providers

    if subject and not subject.private:
        from explorer.explorations.subjects import open_writer

        return loop.run(open_writer(subject, name))
    if not name and has_database():
        open_database(to_read=True)
        from explorer.runs.store.setups import default_setup

        return loop.run(providers.open_described(loop.run(default_setup()).answer_model))
    return loop.run(providers.open_described(name or loop.run(providers.default_model())))


def note_skipped(out: Output, skipped: Mapping[str, int]) -> None:
    if skipped:
        out.note(f"Records skipped: {describe_skipped(dict(skipped))}.")


def _named(name: str | None, project: Path, options: Namespace, out: Output) -> str:
    """Without a name, the newest session. Claude Code's, Codex's and pi's need no sync."""
    if name is not None:
        if not is_file(name):
            check_is_no_missing_file(name)
        return name
    if path := newest_session(project):
        return str(path)
    _open_store(options, out)()
    from explorer.explorations.subjects import newest_stored

    return newest_stored(project)


def _open_store(options: Namespace, out: Output) -> Callable[[], object]:
    """Opens the database, and returns the sync that is due before a session is looked up."""
    open_database(to_read=True)
    from explorer.management.sessions.sync import sync_first

    return partial(sync_first, out, options.sessions_dir)
