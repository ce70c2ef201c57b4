"""What a handoff says at a given size: the order in which the parts of a state get room."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from compaction.context.sizes import estimate_text, fair_share
from compaction.state.excerpts import ends, thinned
from compaction.state.handoff import Section, command_entry, entry, file_entry, todo_entry
from compaction.state.outline import Outline
from compaction.state.presence import is_short
from compaction.state.rules import is_firm
from compaction.state.values import Quote, State

Item = TypeVar("Item")
Wordings = Iterator[tuple[int, str]]
"""Entries, each after its position in its section, the most important first."""

_SHORTEST_QUOTE = 20
_ENTRY_SYNTAX = 4
_HEADING = 12
_WHOLE_PATHS_SHARE = 0.12


@dataclass(frozen=True, slots=True)
class Turn:
    """One section's chance to add or lengthen entries."""

    section: Section
    wordings: Callable[[State, int], Wordings]
    """Called with the state, and the size that the turn may spend."""
    share: float = 1.0
    """Of the whole room, the most that it may spend."""


def fit(
    state: State,
    room: int,
    turns: Sequence[Turn],
    staying: Container[int] = (),
    literals: float = 0,
) -> Outline:
    """Messages that are `staying` are not quoted. Up to `literals` of the room is left for them."""
    quoted: dict[Section, Sequence[Quote]] = {
        "requests": state.requests,
        "answers": state.answers,
        "summaries": state.summaries,
    }
    listed: tuple[Section, ...] = ("rules", "choices", "todos", "files", "effects")
    totals = {section: len(getattr(state, section)) for section in listed}
    totals["requests"] = sum(request.index not in staying for request in state.requests)
    folder = _shared_folder(state, room)
    files = (replace(file, path=file.path.removeprefix(folder)) for file in state.files)
    state = replace(state, files=tuple(files))
    outline = Outline(room, totals, folder)
    held = 0.0
    for turn in turns:
        most = min(turn.share * room, outline.left)
        if turn.section == "literals":
            most = max(min(most, literals - held), 0)
            held += most
            outline.left -= most
        elif most >= 1:
            # These two are worded afresh in each turn, so what they hold is theirs to spend again.
            own = outline.size(turn.section) * (turn.section in ("summaries", "plan"))
            wordings = turn.wordings(state, int(most + own))
            if quotes := quoted.get(turn.section):
                wordings = (pair for pair in wordings if quotes[pair[0]].index not in staying)
            outline.grant(turn.section, wordings, most)
    outline.left += held
    return outline


def _one(quotes: Sequence[Quote], position: int, size: int, most: int) -> Wordings:
    size = min(size, most - _ENTRY_SYNTAX - _HEADING)
    if -len(quotes) <= position < len(quotes):
        yield position % len(quotes), entry(ends(quotes[position].text, max(size, _SHORTEST_QUOTE)))


def _request(position: int, size: int, state: State, most: int) -> Wordings:
    return _one(state.requests, position, size, most)


def _answer(position: int, size: int, state: State, most: int) -> Wordings:
    return _one(state.answers, position, size, most)


def _plan(size: int, state: State, most: int) -> Wordings:
    return _one([state.plan] if state.plan else [], 0, size, most)


def _short_requests(state: State, most: int) -> Wordings:
    for position, request in _newest_first(state.requests):
        if is_short(request.text):
            yield position, entry(request.text)


def _requests(size: int, state: State, most: int) -> Wordings:
    for position, request in _newest_first(state.requests):
        yield position, entry(ends(request.text, size))


def _rules(firm: bool, state: State, most: int) -> Wordings:
    """Firm ones from the oldest, which have stood longest; corrections from the newest."""
    rules = enumerate(state.rules) if firm else _newest_first(state.rules)
    return ((position, entry(rule.text)) for position, rule in rules if is_firm(rule.text) == firm)


def _choices(state: State, most: int) -> Wordings:
    return ((position, entry(ends(c.text, 100))) for position, c in _newest_first(state.choices))


def _todos(state: State, most: int) -> Wordings:
    return enumerate(map(todo_entry, state.todos))


def _files(state: State, most: int) -> Wordings:
    return ((position, file_entry(file)) for position, file in _newest_first(state.files))


def _effects(brief: bool, state: State, most: int) -> Wordings:
    for position, command in _newest_first(state.effects):
        yield position, command_entry(command, brief=brief)


def _checks(brief: bool, state: State, most: int) -> Wordings:
    checks = sorted(_newest_first(state.checks), key=lambda pair: pair[1].ending != "failed")
    return ((position, command_entry(command, brief=brief)) for position, command in checks)


def _summaries(state: State, most: int) -> Wordings:
    if state.summaries:
        sizes = [estimate_text(summary.text) + _ENTRY_SYNTAX for summary in state.summaries]
        size = fair_share(sizes, most - _HEADING) - _ENTRY_SYNTAX
        for position, summary in _newest_first(state.summaries):
            yield position, entry(thinned(summary.text, max(size, _SHORTEST_QUOTE)))


def _nothing(state: State, most: int) -> Wordings:
    return iter(())


def _newest_first(items: Sequence[Item]) -> Iterator[tuple[int, Item]]:
    return reversed(list(enumerate(items)))


def _shared_folder(state: State, room: int) -> str:
    """Where whole paths would take too much room, the folder that saves most if named once."""
    paths = [file.path for file in state.files]
    all_absolute = all(path.startswith("/") for path in paths)
    if not all_absolute or sum(map(estimate_text, paths)) < room * _WHOLE_PATHS_SHARE:
        return ""
    uses = Counter(path[: at + 1] for path in paths for at, c in enumerate(path) if c == "/")
    folder = max(uses, key=lambda folder: len(folder) * (uses[folder] - 1), default="")
    return folder if len(folder) * (uses[folder] - 1) > 80 else ""


_ALL = 10**9
WORK_TURNS = (
    # What the work cannot go on without.
    Turn("requests", partial(_request, -1, 60), 0.4),
    Turn("rules", partial(_rules, True), 0.4),
    Turn("todos", _todos),
    Turn("rules", partial(_rules, False), 0.1),
    Turn("requests", partial(_request, 0, 60), 0.3),
    Turn("literals", _nothing, 0.08),
    Turn("answers", partial(_answer, -1, 160), 0.15),
    Turn("requests", partial(_request, -1, 160), 0.15),
    Turn("rules", partial(_rules, True)),
    # What it would do twice, or get wrong.
    Turn("checks", partial(_checks, True), 0.08),
    Turn("files", _files, 0.25),
    Turn("effects", partial(_effects, True), 0.3),
    Turn("requests", _short_requests, 0.35),
    Turn("plan", partial(_plan, 150), 0.1),
    Turn("choices", _choices, 0.06),
    Turn("rules", partial(_rules, False)),
    Turn("requests", partial(_requests, 48), 0.1),
    Turn("summaries", _summaries, 0.75),
    # What it would have to look up.
    Turn("effects", partial(_effects, False), 0.15),
    Turn("checks", partial(_checks, False), 0.03),
    Turn("literals", _nothing, 0.3),
    Turn("answers", partial(_answer, -1, _ALL), 0.2),
    Turn("requests", partial(_request, -1, _ALL), 0.15),
    Turn("plan", partial(_plan, _ALL), 0.15),
    Turn("requests", _short_requests),
    Turn("files", _files),
    Turn("effects", partial(_effects, True)),
    Turn("summaries", _summaries),
    Turn("requests", partial(_requests, 100), 0.08),
    Turn("requests", partial(_request, 0, _ALL), 0.08),
    Turn("answers", partial(_answer, -2, 400), 0.05),
    Turn("literals", _nothing, 0.3),
    Turn("effects", partial(_effects, False)),
    Turn("choices", _choices),
    Turn("requests", partial(_requests, 250), 0.2),
    Turn("answers", partial(_answer, -3, 400), 0.05),
)
"""First to last. As the budget shrinks, what is lowest here goes first."""

CHAT_TURNS = (
    Turn("requests", partial(_request, -1, 20), 0.4),
    Turn("rules", partial(_rules, True)),
    Turn("requests", partial(_request, 0, 20), 0.3),
    Turn("requests", _short_requests, 0.02),
    Turn("answers", partial(_answer, -1, 160), 0.025),
    Turn("summaries", _summaries, 0.3),
    Turn("literals", _nothing, 0.9),
    *WORK_TURNS,
)
"""In a plain chat the names and numbers are most of the substance, so they come early."""

CALLS_TURNS = (
    Turn("todos", _todos),
    Turn("files", _files),
    Turn("effects", partial(_effects, False)),
    Turn("checks", partial(_checks, False)),
    Turn("plan", partial(_plan, 150)),
    Turn("choices", _choices),
)
"""What only tool calls tell."""

REMINDER_TURNS = (
    Turn("rules", partial(_rules, True), 0.5),
    Turn("todos", _todos),
    Turn("rules", partial(_rules, False), 0.15),
    Turn("files", _files, 0.25),
    Turn("effects", partial(_effects, True)),
    Turn("rules", partial(_rules, True)),
    Turn("files", _files),
    Turn("rules", partial(_rules, False)),
)
