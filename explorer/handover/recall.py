"""Getting back what a compaction took out: an original by its handle, or passages by words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from compaction.context.json_values import Json, known
from compaction.context.messages import INJECTED, ToolCall
from compaction.context.text import count, parts, shorten
from compaction.handles import HANDLE, handle_of
from explorer.common.errors import Invalid, NotFound
from explorer.handover.library import Library
from explorer.handover.markup import RECALLED, record
from explorer.handover.passages import Original, Passage, Recorded, matching
from explorer.transcripts.stores import native_id

PAGE_TOKENS = 2000
PAGE_PASSAGES = 8


@dataclass(frozen=True, slots=True)
class Recalled:
    what: str
    text: str
    page: int
    pages: int
    handle: str | None = None
    matches: int | None = None

    def as_record(self) -> str:
        if not self.pages:
            return "Nothing matches. Try fewer words, or an exact name or message."
        more = f"\nPage {self.page} of {self.pages}." if self.pages > 1 else ""
        more += f" Ask for page {self.page + 1} to go on." if self.page < self.pages else ""
        return record(f"{RECALLED}{self.what}", self.text) + more

    def to_json(self) -> Json:
        paging = {"page": self.page, "pages": self.pages}
        return known(text=self.text, handle=self.handle, matches=self.matches, **paging)


def recall(library: Library, query: str, session: str = "", page: int = 1) -> Recalled:
    """From a session and all that it was resumed from. A handle is sought in the project too."""
    if handle := HANDLE.fullmatch(query.strip().removeprefix("recall ").strip("[] ")):
        named = library.chain(session) if session else ()
        return _original(
            chain(library.already_read(), named, library.everything()), handle[0], page
        )
    return _passages(library.chain(session), query, page, with_sessions=False)


def search(library: Library, query: str, page: int = 1) -> Recalled:
    return _passages(library.everything(), query, page, with_sessions=True)


def _original(sessions: Iterable[Recorded], handle: str, page: int) -> Recalled:
    for session in sessions:
        if original := session.by_handle.get(handle):
            text = original.arguments if isinstance(original, ToolCall) else original.text
            pages = parts(text, PAGE_TOKENS)
            _check_page(page, len(pages))
            return Recalled(_speaker(original), pages[page - 1], page, len(pages), handle=handle)
    raise NotFound(f"Nothing has the handle {handle}. Name its session, or search by words.")


def _passages(
    sessions: Iterable[Recorded], query: str, page: int, *, with_sessions: bool
) -> Recalled:
    if not query.strip():
        raise Invalid("Give a few words, or a handle such as r-1a2b3c4d.")
    found = matching([passage for session in sessions for passage in session.passages], query)
    pages = -(-len(found) // PAGE_PASSAGES)
    _check_page(page, pages)
    shown = found[(page - 1) * PAGE_PASSAGES : page * PAGE_PASSAGES]
    what = f"{count(len(found), 'passage')}, best first; recall a handle for the whole message"
    return Recalled(what, _listing(shown, with_sessions), page, pages, matches=len(found))


def _listing(passages: Sequence[Passage], with_sessions: bool) -> str:
    blocks = []
    for passage in passages:
        labels = [_speaker(passage.original), handle_of(passage.original)]
        if with_sessions:
            labels.append(f"session {native_id(passage.session) or passage.session}")
            labels += [shorten(passage.title, 60)] if passage.title else []
        blocks.append(f"[{', '.join(labels)}]\n{passage.text.strip()}")
    return "\n\n".join(blocks)


def _speaker(original: Original) -> str:
    if isinstance(original, ToolCall):
        return f"a call of {original.name}"
    if original.role == "tool":
        kind = "an error" if original.is_error else "a result"
        return f"{kind} of {original.tool_name or 'a tool'}"
    if original.role == "user" and original.origin:
        return "injected text" if original.origin == INJECTED else "a summary"
    return f"the {original.role}"


def _check_page(page: int, pages: int) -> None:
    if not 1 <= page <= max(pages, 1):
        raise Invalid(f"There is no page {page}: choose 1 to {max(pages, 1)}.")
