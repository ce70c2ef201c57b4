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
from explorer.runs.engine import actions, automatic
from explorer.runs.engine.jobs import turns_under_way
from explorer.runs.store import contexts, forks, probe_sets, runs, switches
from explorer.runs.store.run_text import run_text
from explorer.runs.store.setups import Setup, choose_model, default_setup
from explorer.runs.store.shapes import lean_json, run_json
from explorer.web.http import View, stream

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
    compact_at, compact_with = automatic.read_setting(str(body.compact_at), body.compact_with)
    setup = Setup(
        answer_model,
        fanout_model,
        use_tools=body.use_tools,
        thinking=body.thinking,
        schedule=body.schedule,
        compact_at=compact_at,
        compact_with=compact_with,
    )
    if body.system_prompt is not None:
        setup = replace(setup, system_prompt=body.system_prompt)
    if body.probes is not None:
        setup = replace(setup, probe_set="", probes=probe_sets.parse(body.probes))
    elif name := body.probe_set:
        setup = replace(setup, probe_set=name, probes=await in_database(probe_sets.named, name))
    created = await in_database(lambda: run_json(runs.create_run(setup), turns=()))
    notices = [notice for notice in (answer_notice, fanout_notice) if notice]
    return created | {"notices": notices} if notices else created


@route("GET")
async def show(request: HttpRequest, run_id: str) -> orjson.Fragment:
    return await _run(request, run_id)


@route("GET")
async def context(request: HttpRequest, run_id: str) -> Json:
    live = await in_thread(lambda: contexts.live_context(runs.get_run(run_id)))
    return {"messages": [to_json(message) for message in live.messages]}


@route("POST")
async def ask(request: HttpRequest, run_id: str) -> StreamingHttpResponse:
    asked = await actions.ask(run_id, (await _body(request, run_id, bodies.Ask)).text)
    return stream(_frames(request, run_id, asked), "text/event-stream")


@route("POST")
async def continue_from(request: HttpRequest, run_id: str) -> orjson.Fragment:
    body = await _body(request, run_id, bodies.ContinueFrom)
    await actions.switch(switches.continue_from, run_id, body.turn_index, body.probe_id)
    return await _run(request, run_id)


@route("POST")
async def restore(request: HttpRequest, run_id: str) -> orjson.Fragment:
    await actions.switch(switches.restore, run_id)
    return await _run(request, run_id)


@route("POST")
async def undo(request: HttpRequest, run_id: str) -> orjson.Fragment:
    await actions.switch(switches.undo, run_id)
    return await _run(request, run_id)


@route("POST")
async def automatic_compaction(request: HttpRequest, run_id: str) -> orjson.Fragment:
    body = await _body(request, run_id, bodies.AutomaticCompaction)
    strategy_id = body.compact_with or (await in_database(runs.get_run, run_id)).compact_with
    setting = automatic.read_setting(str(body.compact_at), strategy_id)
    await actions.change(automatic.configure, run_id, *setting)
    return await _run(request, run_id)


@route("POST")
async def stop(request: HttpRequest, run_id: str) -> orjson.Fragment:
    await actions.stop(run_id)
    return await _run(request, run_id)


@route("POST")
async def fork(request: HttpRequest, run_id: str) -> orjson.Fragment:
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


async def _run(request: HttpRequest, run_id: str, asked: int | None = None) -> orjson.Fragment:
    """The run in the form that the query names, encoded off the loop."""
    changing = turns_under_way(run_id)

    def encode() -> bytes:
        if request.GET.get("lean") == "1":
            return orjson.dumps(lean_json(runs.get_run(run_id), asked))
        if request.GET.get("full") == "1":
            return orjson.dumps(run_json(runs.get_run(run_id), full=True))
        return run_text(run_id, changing)

    return orjson.Fragment(await in_thread(encode))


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
                frames[-1]["run"] = await _run(request, run_id, asked.index)
            except NotFound as deleted:
                frames[-1] = {"type": "error", "message": str(deleted)}
        yield b"".join(b"data: %b\n\n" % orjson.dumps(frame) for frame in frames)
