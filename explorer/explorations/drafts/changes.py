"""The changes that the Compact screen makes to a session's draft."""

from dataclasses import replace

from compaction import get_strategy, with_summary
from explorer.common.errors import Outdated, invalid_if
from explorer.explorations.drafts.store import read_draft, revising
from explorer.explorations.drafts.versions import LiveContext, Version
from explorer.runs.store.pins import with_fact

_OUTDATED = (
    "The session, or this screen in another tab, has changed since this was shown. "
    "Reload: what you have just typed will be offered again."
)


def shown_version(context: LiveContext, strategy: str, fingerprint: str) -> Version:
    """The version that a page shows. It is refused if it would now be another."""
    with invalid_if(ValueError):
        chosen = get_strategy(strategy)
    version = context.version(chosen, read_draft(context.subject.session_id))
    if not version.base or version.fingerprint != fingerprint:
        raise Outdated(_OUTDATED)
    return version


def choose(session_id: str, *, strategy: str = "", budget: int | None = None) -> None:
    with revising(session_id) as draft, invalid_if(ValueError):
        draft.strategy = get_strategy(strategy).id if strategy else draft.strategy
        draft.budget = budget or draft.budget


def pin(session_id: str, fact: str) -> None:
    with revising(session_id) as draft:
        draft.pins = with_fact(draft.pins, fact)


def unpin(session_id: str, fact: str) -> None:
    with revising(session_id) as draft:
        draft.pins = [other for other in draft.pins if other != fact]


def edit(session_id: str, version: Version, text: str) -> None:
    assert version.base
    with revising(session_id) as draft, invalid_if(ValueError):
        with_summary(version.base.messages, text)  # It refuses a text that cannot stand there.
        draft.saved[version.strategy.id] = replace(version.base, edit=text)


def discard_edit(session_id: str, strategy: str) -> None:
    """Drop the user's edit. What a model last wrote stays, since it was paid for."""
    with revising(session_id) as draft:
        saved = draft.rewrites.pop(strategy, draft.saved.pop(strategy, None))
        if saved and saved.model:
            draft.saved[strategy] = replace(saved, edit=None)


def take_rewrites(session_id: str) -> None:
    """Put what a model wrote again in place of each text that the user has not edited."""
    with revising(session_id) as draft:
        for strategy in [each for each in draft.rewrites if draft.saved[each].edit is None]:
            draft.saved[strategy] = draft.rewrites.pop(strategy)
