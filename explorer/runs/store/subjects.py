"""A Run as something to compact or to hand over."""

from explorer.runs.models import Run
from explorer.runs.store.contexts import history, live_context
from explorer.tools import TOOL_SPECS
from explorer.transcripts.subjects import Subject
from explorer.transcripts.umwelten import RUNS


def run_subject(run: Run) -> Subject:
    return Subject(
        run.title,
        live_context(run).messages,
        run_id=run.id,
        private=False,
        tools=TOOL_SPECS if run.use_tools else (),
        sizer=run.sizer,
        pinned_facts=tuple(run.pinned_facts),
        session_id=f"{RUNS}:{run.id}",
        source=RUNS,
        history=history(run),
    )
