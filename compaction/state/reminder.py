"""What a coding tool's own summary lost, in a few lines to add after it."""

from compaction.context.sizes import estimate_text
from compaction.state.layout import REMINDER_TURNS, fit
from compaction.state.presence import Presence, file_names
from compaction.state.values import State

_OPENING = "A record of this session before it was compacted. The summary leaves these out."


def reminder(state: State, summary: str, room: int) -> str:
    """The rules, open todos, changed files and effects that the summary lacks, within `room`.

    It is empty if the summary has them all.
    """
    present, names = Presence(summary), file_names(state.files)
    lacking = State(
        rules=tuple(rule for rule in state.rules if not present.words(rule.text)),
        todos=tuple(todo for todo in state.todos if not present.words(todo.text)),
        files=tuple(file for file in state.files if not present.words(names[file.path])),
        effects=tuple(command for command in state.effects if not present.command(command)),
    )
    text = fit(lacking, room - estimate_text(_OPENING), REMINDER_TURNS).text()
    return text and f"{_OPENING}\n\n{text}"
