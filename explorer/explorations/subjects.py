"""Finds the context that a user names for compacting: a file, a Source Session or a Run."""

from collections.abc import Callable
from dataclasses import replace

from compaction import Model, ModelRef
from explorer import providers
from explorer.common.errors import invalid_if
from explorer.common.threads import in_database
from explorer.explorations.lookup import is_file, resolve_argument
from explorer.runs.models import Run
from explorer.runs.store.contexts import live_context
from explorer.runs.store.runs import get_run
from explorer.runs.store.setups import default_setup, open_model
from explorer.tools import TOOL_SPECS
from explorer.transcripts.subjects import Subject
from explorer.transcripts.umwelten import RUNS


def find_subject(
    name: str, beat: int | None = None, *, whole: bool = False, sync: Callable[[], object]
) -> Subject:
    """`sync` is called before a Source Session is looked up."""
    is_live = beat is None and not whole
    if is_file(name):
        subject = Subject.of_file(name, beat, whole=whole)
    elif is_live and (run := _of_run(name.removeprefix(f"{RUNS}:"))):
        return run
    else:
        sync()
        session = resolve_argument(name)
        subject = replace(
            Subject.of_entries(session.title, session.entries(), beat, whole=whole),
            skipped=session.file.skipped if session.file else {},
            run_id=session.key if session.source == RUNS else "",
        )
    # The database also has a run's pins, tools and model.
    return (is_live and _of_run(subject.run_id)) or subject


async def open_writer(subject: Subject, name: str | None = None) -> Model:
    """The model that writes a summary: the named one, a Run's own, or else the default."""
    if subject.private:
        return providers.open_model(name or (await default_setup()).answer_model)
    run = await in_database(get_run, subject.run_id)
    with invalid_if(ValueError):
        return open_model(run, ModelRef.parse(name or run.fanout_model))


def _of_run(run_id: str) -> Subject | None:
    if not (run := Run.objects.filter(id=run_id).first()):
        return None
    return Subject(
        run.title,
        live_context(run).messages,
        run_id=run.id,
        private=False,
        tools=TOOL_SPECS if run.use_tools else (),
        sizer=run.sizer,
        pinned_facts=tuple(run.pinned_facts),
    )
