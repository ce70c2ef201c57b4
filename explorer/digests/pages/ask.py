"""The Ask page. An answer streams as lines of JSON, each the whole of its HTML so far."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from time import monotonic
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_POST, require_safe

from compaction import ModelError
from explorer.common.errors import EXPLAINED
from explorer.common.threads import in_thread
from explorer.digests.answers import CITATION, Answer, ask, consent_to_ask
from explorer.digests.pages.forms import AskForm
from explorer.digests.readers import open_reader
from explorer.digests.scopes import Scope
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.addresses import exploration_at, query_of
from explorer.explorations.saved.membership import all_saved, sessions_of
from explorer.runs.store.setups import default_setup
from explorer.web.http import stream
from explorer.web.markdown.render import render_draft

_FRAME_SECONDS = 0.08
_NOT_PROSE = re.compile(r"(<code\b.*?</code>|<math\b.*?</math>|<a\b.*?</a>|<[^>]*>)", re.DOTALL)


@require_safe
async def page(request: HttpRequest) -> HttpResponse:
    shown: dict[str, Any] = await in_thread(_scopes, request.GET)
    try:
        shown["model"] = (await default_setup()).answer_model
    except ModelError as error:
        shown["problem"] = str(error)
    return await in_thread(render, request, "digests/ask.html", shown)


@require_POST
async def answer(request: HttpRequest) -> StreamingHttpResponse:
    return stream(_frames(AskForm.read(request.POST)), "application/x-ndjson")


def _scopes(params: QueryDict) -> dict[str, Any]:
    offered = {query_of(each): each.name for each in all_saved()[0]}
    if not params.keys() & {"saved", "of"}:
        return {"scopes": offered}
    chosen = exploration_at(params)
    return {"scopes": offered | {query_of(chosen): chosen.name}, "chosen": query_of(chosen)}


def _scope(address: str) -> Scope:
    if not address:
        return Scope(SourceSession.objects.matching())
    chosen = exploration_at(QueryDict(address))
    return Scope.of(sessions_of(chosen), chosen.name or "Untitled")


async def _frames(form: dict[str, Any]) -> AsyncIterator[str]:
    question, latest, due = form["question"], None, 0.0
    try:
        model = await open_reader(form["model"])
        if (consent := await consent_to_ask(model)).is_pending(form["consent"]):
            yield await in_thread(_frame, question, None, consent=consent, done=True)
            return
        scope = await in_thread(_scope, form["scope"])
        async with aclosing(ask(question, model, scope)) as growing:
            async for latest in growing:
                if monotonic() >= due or latest.waiting:
                    # The first words are never held back.
                    due = monotonic() + _FRAME_SECONDS * bool(latest.text)
                    yield await in_thread(_frame, question, latest)
    except EXPLAINED as error:
        yield await in_thread(_frame, question, latest, error=str(error), done=True)
    else:
        yield await in_thread(_frame, question, latest, done=True)


def _frame(question: str, latest: Answer | None, **shown: Any) -> str:
    shown |= {"question": question, "answer": latest, "html": latest and _linked(latest)}
    return json.dumps(render_to_string("digests/answer.html", shown)) + "\n"


def _linked(latest: Answer) -> SafeString:
    """The answer as HTML, in which each citation of a real source is a link."""

    def link(number: str) -> str:
        if not (source := latest.sources.get(int(number))):
            return f'<s class="cite error" title="There is no such source">[{int(number)}]</s>'
        template = '<a class="cite" href="{}" title="{}">[{}]</a>'
        return format_html(template, source.url, source.heading, int(number))

    pieces = _NOT_PROSE.split(render_draft(latest.text))
    pieces[::2] = [
        CITATION.sub(lambda found: "".join(map(link, found[1].split(","))), prose)
        for prose in pieces[::2]
    ]
    return mark_safe("".join(pieces))
