"""Finds the context that a user names for compacting: a file, a Source Session or a Run."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from compaction import Model, ModelRef
from explorer import providers
from explorer.common.errors import NotFound, invalid_if
from explorer.common.threads import in_database
from explorer.explorations.lookup import resolve_argument
from explorer.explorations.models import SourceSession
from explorer.runs.models import Run
from explorer.runs.store.runs import get_run
from explorer.runs.store.setups import default_setup, open_model
from explorer.runs.store.subjects import run_subject
from explorer.transcripts.stores import files_named, is_file
from explorer.transcripts.subjects import Subject
from explorer.transcripts.umwelten import RUNS


def find_subject(
    name: str, beat: int | None = None, *, whole: bool = False, sync: Callable[[], object]
) -> Subject:
    """`sync` is called before a Source Session is looked up in the database."""
    is_live = beat is None and not whole
    if is_file(name):
        subject = Subject.of_file(name, beat, whole=whole)
    elif is_live and (run := _of_run(name.removeprefix(f"{RUNS}:"))):
        return run
    elif len(files := files_named(name)) == 1:
        subject = Subject.of_file(files[0], beat, whole=whole)
    else:
        sync()
        subject = session_subject(resolve_argument(name), beat, whole=whole)
    # The database also has a run's pins, tools and model.
    return (is_live and _of_run(subject.run_id)) or subject


def session_subject(
    session: SourceSession, beat: int | None = None, *, whole: bool = False
) -> Subject:
    return replace(
        Subject.of_entries(session.title, session.entries(), beat, whole=whole),
        skipped=session.skipped,
        run_id=session.key if session.source == RUNS else "",
        session_id=session.public_id,
        source=session.source,
        project=session.project,
        model=session.model,
    )


def newest_stored(project: Path) -> str:
    """The id of the newest stored session that was started in this folder."""
    stored = SourceSession.objects.filter(project=project.resolve(), parent=None, beat_count__gt=0)
    if session := stored.order_by("updated_at").last():
        return session.public_id
    raise NotFound(
        f"No session was started in {project.resolve()}. Run this in a project's folder, or name "
        "a file or an id from `context-explorer sessions list --all`."
    )


async def open_writer(subject: Subject, name: str | None = None) -> Model:
    """The model that writes a summary: the named one, a Run's own, or else the default."""
    if subject.private:
        return await providers.open_described(name or (await default_setup()).answer_model)
    run = await in_database(get_run, subject.run_id)
    with invalid_if(ValueError):
        model = open_model(run, ModelRef.parse(name or run.fanout_model))
    return await providers.described(model)


def _of_run(run_id: str) -> Subject | None:
    run = Run.objects.filter(id=run_id).first()
    return run_subject(run) if run else None
