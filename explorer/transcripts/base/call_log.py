"""Collects a session's model calls, and places them among its entries once those are known."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from explorer.transcripts.calls import Call

_ALWAYS_REPORT_CACHE = ("anthropic", "openai", "google")


@dataclass(slots=True)
class Logged:
    """A Call that later records may still correct."""

    call: Call
    serial: int
    """That of the draft that it wrote, or else of the next one to be added."""
    after_rewind: bool = False


class CallLog:
    def __init__(self) -> None:
        self.logged: list[Logged] = []
        self._rewound = False

    @property
    def output_tokens(self) -> int | None:
        counts = [each.call.output for each in self.logged if each.call.output is not None]
        return sum(counts) if counts else None

    def add(self, call: Call, serial: int) -> Logged:
        logged = Logged(call, serial)
        if call.purpose in ("reply", "abandoned") and _is_billed(call):
            logged.after_rewind, self._rewound = self._rewound, False
        self.logged.append(logged)
        return logged

    def note_rewind(self) -> None:
        self._rewound = True

    def placed(self, entries: Sequence[int], dropped: Collection[int]) -> Iterator[Call]:
        """The calls with their positions. Both arguments hold the serials of drafts."""
        billed = [logged for logged in self.logged if _is_billed(logged.call)]
        billed.sort(key=lambda logged: logged.serial)
        calls = (logged.call for logged in billed)
        cached = {call.model for call in calls if call.cache_read or call.cache_write}
        for logged in billed:
            call = logged.call
            # Tools write zeros for a provider that says nothing of its cache.
            if call.model not in cached and not call.provider.startswith(_ALWAYS_REPORT_CACHE):
                call = call._replace(cache_read=None, cache_write_5m=None, cache_write_1h=None)
            is_abandoned = call.purpose == "reply" and logged.serial in dropped
            yield call._replace(
                purpose="abandoned" if is_abandoned else call.purpose,
                position=bisect_left(entries, logged.serial),
                after_rewind=logged.after_rewind,
            )


def _is_billed(call: Call) -> bool:
    """A request that failed, or a notice from the tool itself, is recorded with zeros."""
    return bool(call.fresh_input or call.output or call.cache_read or call.cache_write)
