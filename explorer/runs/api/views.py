"""The routes. The access middleware has already checked Host, Origin and token."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.views.decorators.csrf import csrf_exempt

import compaction
from compaction.context.json_values import Json
from compaction.formats.records import to_json
from explorer.common.errors import NotFound, Refusal
from explorer.common.threads import in_database, in_thread
from explorer.runs.api import bodies
from explorer.runs.engine import actions
from explorer.runs.store import contexts, forks, probe_sets, runs, switches
from explorer.runs.store.setups import Setup, choose_model, default_setup
from explorer.runs.store.shapes import run_json
from explorer.web.http import View

Handler = Callable[..., Awaitable[Any]]


def route(method: str) -> Callable[[Handler], View]:
    """What a handler returns is sent as JSON."""

    def decorate(handler: Handler) -> View:
        @csrf_exempt
        @wraps(handler)
        async def view(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if request.method != method:
                raise NotFound(f"No route for {request.method} {request.path}")
            outcome = await handler(request, **arguments)
            if isinstance(outcome, HttpResponseBase):
                return outcome
            return HttpResponse(orjson.dumps(outcome), "application/json")

        return view

    return decorate


@route("GET")
async def defaults(request: HttpRequest) -> Json:
    setup = Setup((await default_setup()).answer_model)
    return {
        "probes": [probe.to_json() for probe in setup.probes],
        "systemPrompt": setup.system_prompt,
        "answerModel": setup.answer_model.to_json(),
    }


@route("GET")
async def strategies(request: HttpRequest) -> list[Json]:
    return [
        {"id": s.id, "name": s.name, "description": s.description} for s in compaction.strategies()
    ]


@route("POST")
async def create(request: HttpRequest) -> Json:
    body = bodies.read(request, bodies.NewRun)
    typed = str(body.answer_model or "")
    answer_model, answer_notice = choose_model(typed, None) if "/" in typed else (None, "")
    if answer_model is None:
        default = (await default_setup()).answer_model
        answer_model, answer_notice = default, choose_model(typed, default)[1]
    fanout_model, fanout_notice = choose_model(str(body.fanout_model or ""), None)
    setup = Setup(
        answer_model,
        fanout_model,
        use_tools=body.use_tools,
        thinking=body.thinking,
        schedule=body.schedule,
    )
    if body.system_prompt is not None:
        setup = replace(setup, system_prompt=body.system_prompt)
    if body.probes is not None:
        setup = replace(setup, probe_set="", probes=probe_sets.parse(body.probes))
    elif name := body.probe_set:
        setup = replace(setup, probe_set=name, probes=await in_database(probe_sets.named, name))
    created = await in_database(lambda: run_json(runs.create_run(setup)))
    notices = [notice for notice in (answer_notice, fanout_notice) if notice]
    return created | {"notices": notices} if notices else created


@route("GET")
async def show(request: HttpRequest, run_id: str) -> Json:
    return await _run(request, run_id)


@route("GET")
async def context(request: HttpRequest, run_id: str) -> Json:
    live = await in_thread(lambda: contexts.live_context(runs.get_run(run_id)))
    return {"messages": [to_json(message) for message in live.messages]}


@route("POST")
async def ask(request: HttpRequest, run_id: str) -> StreamingHttpResponse:
    asked = await actions.ask(run_id, (await _body(request, run_id, bodies.Ask)).text)
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    frames = _frames(request, run_id, asked)
    return StreamingHttpResponse(frames, content_type="text/event-stream", headers=headers)


@route("POST")
async def continue_from(request: HttpRequest, run_id: str) -> Json:
    body = await _body(request, run_id, bodies.ContinueFrom)
    await actions.switch(switches.continue_from, run_id, body.turn_index, body.probe_id)
    return await _run(request, run_id)


@route("POST")
async def restore(request: HttpRequest, run_id: str) -> Json:
    await actions.switch(switches.restore, run_id)
    return await _run(request, run_id)


@route("POST")
async def undo(request: HttpRequest, run_id: str) -> Json:
    await actions.switch(switches.undo, run_id)
    return await _run(request, run_id)


@route("POST")
async def stop(request: HttpRequest, run_id: str) -> Json:
    await actions.stop(run_id)
    return await _run(request, run_id)


@route("POST")
async def fork(request: HttpRequest, run_id: str) -> Json:
    body = await _body(request, run_id, bodies.Fork)
    return await _run(
        request, (await actions.create(forks.fork_before, run_id, body.turn_index)).id
    )


async def _body(request: HttpRequest, run_id: str, shape: type[bodies.B]) -> bodies.B:
    try:
        return bodies.read(request, shape)
    except Refusal:
        await in_database(runs.get_run, run_id)  # An unknown run is the first thing to fix.
        raise


async def _run(request: HttpRequest, run_id: str) -> Json:
    full = request.GET.get("full") == "1"
    return await in_thread(lambda: run_json(runs.get_run(run_id), full=full))


async def _frames(request: HttpRequest, run_id: str, asked: actions.Asked) -> AsyncIterator[bytes]:
    cursor, ended = asked.cursor, False
    while not ended:
        events, cursor = await asked.log.read(cursor), asked.log.end
        frames: list[Json] = []
        for event in events:
            if event.turn == asked.index and not ended:
                ended = event.type in ("turn-complete", "error")
                frames.append({"type": event.type, **event.data})
            elif event.type == "lost":
                ended = True
                frames.append({"type": "error", "message": "You fell behind. GET the run instead."})
        if ended and frames[-1]["type"] == "turn-complete":
            try:
                frames[-1]["run"] = await _run(request, run_id)
            except NotFound as deleted:
                frames[-1] = {"type": "error", "message": str(deleted)}
        yield b"".join(b"data: %b\n\n" % orjson.dumps(frame) for frame in frames)
