"""The HTML fragments that update an open run page, rendered from the database after events."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.template.loader import render_to_string

from explorer.common.events import RunEvent
from explorer.runs.models import Run, Turn
from explorer.runs.pages import presenters
from explorer.runs.pages.stream_frames import swap
from explorer.runs.store import runs
from explorer.runs.store.setups import Setup

_WHOLE_TURN = {"answer-start", "answer", "error"}


class Frames:
    """One open page's updates. Each is safe to apply twice, as the database may be ahead."""

    def __init__(self, run_id: str, anchor: int | None) -> None:
        self._run_id = run_id
        self._anchor = anchor
        self._shown = range(0)
        self._follows_newest = True
        self.streaming: int | None = None
        """The turn whose answer was just drawn empty, to be filled from the log."""

    def since(self, seen: str) -> str:
        """The fragments that bring a page rendered at version `seen` up to date."""
        run = runs.get_run(self._run_id)
        self._shown = presenters.turn_range(run, self._anchor)
        self._follows_newest = self._shown.stop == run.turn_count
        if run.version == seen:
            return ""
        window = presenters.turn_window(run, self._anchor)
        header = presenters.header(Setup.of(run))
        turns = _part("turns", run, window=window, **header)
        return turns + _part("probe_set_field", run, **header) + _surroundings(run)

    def after(self, events: Sequence[RunEvent]) -> str:
        run = runs.get_run(self._run_id)
        parts: list[str] = []
        for index in dict.fromkeys(event.turn for event in events):
            if index is not None and (index in self._shown or self._is_next(index)):
                parts += self._turn_parts(run, index, [e for e in events if e.turn == index])
        doing = {
            "rewarm-start": f"Warming the cache of {run.answer_model} again…",
            "compact-start": f"Compacting automatically with {run.compact_with}…",
        }.get(events[-1].type)
        status = presenters.Status("probing", doing) if doing else None
        return "".join(parts) + _surroundings(run, status)

    def _turn_parts(self, run: Run, index: int, events: Sequence[RunEvent]) -> Iterator[str]:
        view = presenters.TurnView(run.turns.prefetch_related("cards").get(index=index))
        kinds = {event.type for event in events}
        view.streaming = view.turn.status == Turn.Status.ANSWERING
        if view.streaming:
            self.streaming = index
        if index not in self._shown:
            retried = run.turns.filter(index__in=self._shown, question=view.turn.question)
            for turn in retried.filter(position=None):
                yield _part("turn", run, view=presenters.TurnView(turn))
            if run.origin.get("kind") == "settings" and not self._shown.start:
                yield _part("carry", run)
            self._shown = range(self._shown.start, index + 1)
            yield swap("beforeend", "turns", _part("turn", run, view=view, oob=False))
        elif kinds & _WHOLE_TURN:
            yield _part("turn", run, view=view)
        elif kinds != {"probe"}:
            yield _part("fanout", run, view=view)
        else:
            landed = {event.data["result"]["probeId"] for event in events}
            yield from (_part("card", run, card=c) for c in view.cards if c.probe_id in landed)

    def _is_next(self, index: int) -> bool:
        return self._follows_newest and index >= self._shown.stop


def _surroundings(run: Run, status: presenters.Status | None = None) -> str:
    return (
        _part("stats", run)
        + _part("status", run, status=status or presenters.status_of(run))
        + _part("listed", run, listed=run, open_id=run.id)
    )


def _part(name: str, run: Run, **shown: Any) -> str:
    return render_to_string(f"runs/{name}.html", {"run": run, "oob": True} | shown)
