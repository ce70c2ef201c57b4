"""`sessions grep`"""

from argparse import ArgumentParser
from itertools import groupby

from rich.text import Text

from explorer.common.errors import Refusal
from explorer.console.output import plain
from explorer.explorations.search.full_text import search
from explorer.management.sessions.subcommand import (
    Invocation,
    Subcommand,
    add_filters,
    narrowed,
    positive,
)


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "text",
        nargs="+",
        metavar="TEXT",
        help='terms that must all be in one message; "double quotes" join them. '
        "Put -- before a term that starts with a dash",
    )
    parser.add_argument("--anywhere", action="store_true", help="match inside words too (slower)")
    parser.add_argument("--limit", type=positive, default=50, help="how many hits (default 50)")
    add_filters(parser)


def _run(call: Invocation) -> None:
    options, out = call.options, call.out
    text = " ".join(options.text)
    if not text.strip():
        raise Refusal("Give some text to search for.")
    within = narrowed(options)
    hits = search(text, within=within, limit=options.limit + 1, anywhere=options.anywhere)
    shown = hits[: options.limit]
    if options.json:
        out.json([hit.to_json() for hit in shown])
    elif not hits:
        out.text("No match." + ("" if options.anywhere else " --anywhere looks inside words too."))
    else:
        for session, found in groupby(shown, key=lambda hit: hit.session):
            out.text(
                Text.assemble(plain(session.title, "bold"), "  ", plain(session.public_id, "dim"))
            )
            for hit in found:
                pieces = (plain(piece, "bold yellow" * marked) for piece, marked in hit.pieces)
                out.text(Text.assemble((f"  beat {hit.beat} {hit.role}  ", "cyan"), *pieces))
    if len(hits) > len(shown):
        out.note(f"These are the best {len(shown):,} hits. --limit shows more.")


GREP = Subcommand("grep", "search the full text of every session", _run, _add_arguments)
