"""A compacted context, written as a new session of a coding tool.

result = await compact_for(subject, "codex", "ledger", Options(budget=4000))
handover = Handover.of(subject, result.messages, "codex")
handover.write()
print(handover.command())
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from compaction import Compaction, Message, Model, Options, Sizer
from compaction.context.json_text import encode
from compaction.context.messages import INJECTED
from compaction.context.text import shorten
from explorer.common.atomic import write_atomically
from explorer.common.errors import Invalid, NotFound, Refusal
from explorer.common.shell import command_line
from explorer.handover.archive import archive_path, save_archive
from explorer.handover.markup import recall_note
from explorer.handover.translation import portable, translated, work_done
from explorer.transcripts.base.store import NewSession, Store, new_id
from explorer.transcripts.stores import STORES, get_store
from explorer.transcripts.subjects import Subject

_TITLE_MARK = "Continued: "
_TITLE_CHARS = 80
_MOST_TRIES = 4
_EARLIER_WORK_TOKENS = 1200


def default_tool(subject: Subject) -> str:
    if subject.source not in STORES:
        choices = "|".join(STORES)
        raise Invalid(f"It is not from a tool that can resume it. Choose one with --to {choices}.")
    return subject.source


def portable_subject(subject: Subject) -> Subject:
    """The part of it that would go on into a coding tool, sized as it would be there."""
    earlier = work_done(subject.unsummarised, _EARLIER_WORK_TOKENS)
    messages = portable([*earlier, *subject.messages], subject.source)
    return replace(subject, messages=messages, unsummarised=(), tools=(), sizer=Sizer())


async def compact_for(
    subject: Subject, tool: str, strategy: str, options: Options, model: Model | None = None
) -> Compaction:
    """A compaction whose budget and `tokens_after` hold for the session as it will be written."""
    carried, budget = portable_subject(subject), options.budget

    def size(messages: Sequence[Message]) -> int:
        return Sizer().total(_as_written(subject, messages, tool, new_id()))

    room = budget and max(budget - size([]), 1)
    # Calls grow when they become text. Only a strategy that costs nothing gets further tries.
    for _ in range(1 if model else _MOST_TRIES):
        result = await carried.compact(strategy, replace(options, budget=room), model)
        after = size(result.messages)
        if not budget or not room or after <= budget or result.tokens_after > room:
            break
        room = max(result.tokens_after - (after - budget) * 9 // 8, 1)
    notes = [note for note in result.notes if not note.startswith("Over the budget")]
    if budget and after > budget:
        notes.append(f"Over the budget of {budget:,} tokens by {after - budget:,}.")
    before = Sizer().total(subject.messages)
    return replace(result, tokens_before=before, tokens_after=after, notes=tuple(notes))


@dataclass(frozen=True, slots=True)
class Handover:
    """A new session, ready to be written into a tool's store or offered as a download."""

    store: Store
    session: NewSession
    history: Sequence[Message]

    @classmethod
    def of(
        cls,
        subject: Subject,
        messages: Sequence[Message],
        tool: str,
        project: Path | None = None,
        *,
        recall: bool = True,
    ) -> Self:
        """`messages` stand in for the subject's. A download, used elsewhere, takes no `recall`."""
        store = get_store(tool)
        session_id = store.new_id()
        title = " ".join(subject.title.removeprefix(_TITLE_MARK).split()) or "an earlier session"
        session = NewSession(
            id=session_id,
            messages=_as_written(subject, messages, tool, session_id if recall else ""),
            title=_TITLE_MARK + shorten(title, _TITLE_CHARS),
            project=(project or _own_project(subject)).expanduser().resolve(),
            continued_from=subject.session_id,
            model=subject.model if subject.source == tool else "",
        )
        return cls(store, session, subject.history or subject.messages)

    @property
    def path(self) -> Path:
        return self.store.path_of(self.session)

    @property
    def content(self) -> bytes:
        first, *rest = self.store.rows_of(self.session)
        return b"".join(encode(row) + b"\n" for row in (first | self.session.mark, *rest))

    @property
    def arguments(self) -> list[str]:
        """The command that continues it, to be run in the project's folder."""
        return [*self.store.resume_command, self.session.id]

    def command(self, here: Path | None = None) -> str:
        """The line to type. It changes folder first, unless `here` is the project's."""
        resume = command_line(self.arguments)
        if here and here.resolve() == self.session.project:
            return resume
        return f"{command_line(['cd', str(self.session.project)])} && {resume}"

    def write(self) -> None:
        """Either the session and its archive are both there afterwards, or neither is."""
        self.store.check_installed()
        if not self.session.project.is_dir():
            raise NotFound(f"There is no folder {self.session.project} to continue in.")
        path = self.path
        try:
            save_archive(self.session.id, self.session.continued_from, self.history)
            for folder in reversed(path.parents):
                if not folder.exists():
                    folder.mkdir(mode=0o700, exist_ok=True)
            write_atomically(path, self.content, private=True)
        except OSError as error:
            if (archive := archive_path(self.session.id)).exists():
                archive.unlink()
            place = Path(error.filename or path).parent
            raise Refusal(
                f"Cannot write in {place}: {error.strerror}. No session was added. "
                "Make that folder writable, then try again."
            ) from error


def _as_written(
    subject: Subject, messages: Sequence[Message], tool: str, session_id: str
) -> list[Message]:
    written = translated(portable(messages, subject.source), same_tool=subject.source == tool)
    if session_id:
        written.insert(1, Message("user", recall_note(session_id), origin=INJECTED))
    return written


def _own_project(subject: Subject) -> Path:
    """A session from another machine goes on in the current folder."""
    project = Path(subject.project)
    return project if project.is_absolute() and project.is_dir() else Path.cwd()
