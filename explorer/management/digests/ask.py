"""`sessions digest ask`"""

import os
import sys
from argparse import ArgumentParser
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace

from rich.text import Text

from explorer.common.errors import EXPLAINED
from explorer.common.figures import dollars, number
from explorer.console.command import model_loop
from explorer.console.output import one_line, plain
from explorer.digests.answers import Answer, ask, consent_to_ask
from explorer.digests.readers import open_reader
from explorer.digests.scopes import find_scope
from explorer.management.sessions.subcommand import Invocation, add_filters, add_model, filtered


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("question", nargs="*", metavar="QUESTION", help="without one, it asks you for questions")
    add(
        "--exploration",
        default="",
        metavar="NAME|ID",
        help="only this saved Exploration, or this session",
    )
    add_filters(parser)
    add_model(parser)
    add("-y", "--yes", action="store_true", help="spend without asking")


def run(call: Invocation) -> None:
    options = call.options
    with model_loop() as loop:
        scope = find_scope(options.exploration)
        scope = replace(scope, sessions=scope.sessions & filtered(options))
        model = loop.run(open_reader(options.model))
        call.out.ask_if_costly(loop.run(consent_to_ask(model)), agreed=options.yes)
        for question in [" ".join(options.question)] if options.question else _typed(call):
            try:
                loop.run(_stream(call, ask(question, model, scope)))
            except EXPLAINED as error:
                if options.question:
                    raise
                call.out.note(str(error))


def _typed(call: Invocation) -> Iterator[str]:
    while True:
        call.out.note("Your question (an empty line ends):")
        question = sys.stdin.readline().strip()
        if question.lower() in ("", "q", "quit", "exit"):
            return
        yield question


async def _stream(call: Invocation, growing: AsyncGenerator[Answer, None]) -> None:
    shown, waiting = 0, ""
    async with aclosing(growing):
        async for answer in growing:
            if answer.waiting and answer.waiting.text != waiting:
                call.out.note(waiting := answer.waiting.text)
            if not call.options.json:
                call.out.stream(answer.text[shown:])
                shown = len(answer.text)
    if call.options.json:
        call.out.json(answer.to_json())
    else:
        _print_sources(call, answer)


def _print_sources(call: Invocation, answer: Answer) -> None:
    # The server brings in pydantic, which the other subcommands start faster without.
    from explorer.common.claim import running_url
    from explorer.server.lifetime import DEFAULT_HOST, DEFAULT_PORT

    out, cited = call.out, answer.cited
    origin = running_url() or f"http://{DEFAULT_HOST}:{os.environ.get('PORT') or DEFAULT_PORT}"
    out.text("\n")
    for warning in answer.warnings:
        out.text(warning, "yellow")
    for position, source in answer.sources.items():
        title = f"[{position}] {one_line(source.session.title, 80)}, {source.place}"
        link = plain(f"  {origin}{source.url}", "dim")
        out.text(Text.assemble(plain(title, "cyan" if position in cited else "dim"), link))
    for note in answer.evidence.notes:
        out.text(note, "dim")
    if usage := answer.usage:
        tokens = f"{number(usage.prompt)} tokens in and {number(usage.output)} out"
        out.note(f"{answer.model}: {tokens}, {dollars(usage.cost_usd)}.")
