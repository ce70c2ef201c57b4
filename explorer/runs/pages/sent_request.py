"""The sheet that shows a probe's exact request, and where it differs from the answer's."""

import json
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from compaction import CompactionError, Message, Model, ModelError, Request
from explorer.common.errors import Refusal
from explorer.common.threads import in_thread
from explorer.runs.store import contexts, runs
from explorer.runs.store.setups import open_model
from fanout.prefix import Prefix, digest
from fanout.replay import first_request


@dataclass(frozen=True, slots=True)
class Sent:
    body: str
    exact: bool
    shared: int
    with_tools: bool
    parting: str
    own: tuple[Message, ...]


@require_safe
async def show(request: HttpRequest, run_id: str, index: int, probe_id: str) -> HttpResponse:
    card = await in_thread(runs.get_card, run_id, index, probe_id)
    if (result := card.result) is None:
        raise Refusal("That probe has sent nothing yet.")
    prefix = await in_thread(contexts.turn_prefix, card.turn)
    shown: dict[str, Any] = {"card": card, "result": result, "problem": "it calls no model."}
    try:
        model = open_model(card.turn.run, result.model)
        await model.window()  # Asks the server what it takes, which shapes the body.
        if sent := await first_request(card.pinned_probe, prefix, model, card.turn.sizer):
            shown["sent"] = _compare(
                sent, prefix, model, exact=digest(sent) == result.request_digest
            )
    except (CompactionError, ModelError, ValueError) as error:
        shown["problem"] = str(error)
    return render(request, "runs/request.html", shown)


def _compare(sent: Request, prefix: Prefix, model: Model, *, exact: bool) -> Sent:
    pairs = zip(sent.messages, prefix.messages, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    if sent.tools != prefix.tools:
        shared, parting = 0, "at the very start, since it leaves out the tool definitions"
    elif shared == len(prefix.messages):
        parting = "where it adds its question"
    else:
        parting = f"at message {shared + 1}, where it builds a prompt of its own"
    body = json.dumps(model.body(sent), indent=2, ensure_ascii=False)
    return Sent(body, exact, shared, bool(sent.tools), parting, sent.messages[shared:])
