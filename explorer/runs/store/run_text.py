"""A run as JSON text. Each earlier turn is encoded once, and kept until it changes."""

import threading
from collections import OrderedDict
from collections.abc import Collection
from datetime import datetime

import orjson

from explorer.runs.models import Turn
from explorer.runs.store.runs import get_run
from explorer.runs.store.shapes import run_json, turn_json

_REMEMBERED_RUNS = 16
_OPEN = (Turn.Status.ANSWERING, Turn.Status.PROBING)
_Key = tuple[int, datetime | None]
"""A turn's index, and when its run was imported: another process may import over it."""
_encoded: OrderedDict[str, dict[_Key, orjson.Fragment]] = OrderedDict()
_lock = threading.Lock()


def run_text(run_id: str, changing: Collection[int] = ()) -> bytes:
    """`run_json`, encoded. `changing` are the turns that a job is working on."""
    # Taken before any row is read: `forget` puts another in its place, so a late write is lost.
    with _lock:
        kept = _encoded[run_id] = _encoded.pop(run_id, {})
        if len(_encoded) > _REMEMBERED_RUNS:
            _encoded.popitem(last=False)
    run = get_run(run_id)
    newest = run.turn_count - 1
    keys = {index: (index, run.imported_at) for index in range(newest) if index not in changing}
    turns = {index: kept[key] for index, key in keys.items() if key in kept}
    lacking = [index for index in range(run.turn_count) if index not in turns]
    for turn in run.turns.filter(index__in=lacking).prefetch_related("cards"):
        encoded = orjson.dumps(turn_json(turn, full=turn.index == newest))
        turns[turn.index] = orjson.Fragment(encoded)
        if turn.index in keys and turn.status not in _OPEN:
            kept[keys[turn.index]] = turns[turn.index]
    return orjson.dumps(run_json(run, turns=()) | {"turns": [turns[i] for i in sorted(turns)]})


def forget(run_id: str, indexes: Collection[int] | None = None) -> None:
    """Call it once a change to these turns, or to any, has been committed."""
    with _lock:
        kept = _encoded.pop(run_id, None)
        if kept and indexes is not None:
            _encoded[run_id] = {k: text for k, text in kept.copy().items() if k[0] not in indexes}
