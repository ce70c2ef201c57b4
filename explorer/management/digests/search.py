"""`sessions search`, and a Digest as `sessions show` prints it."""

from argparse import ArgumentParser

from rich.text import Text

from explorer.common.errors import Refusal
from explorer.console.output import Output, one_line, plain, utc_time
from explorer.digests.models import SOLUTION_TYPES, Digest
from explorer.digests.ranked_search import rank
from explorer.explorations.lookup import short_id
from explorer.management.sessions.subcommand import (
    Invocation,
    add_filters,
    narrowed,
    positive,
)

NO_DIGESTS = "No session has a digest yet. `context-explorer sessions digest build` writes them."


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY", help='words to match; "double quotes" join them')
    add("--tags", nargs="+", action="extend", default=[], metavar="TAG", help="must have them all")
    add("--type", choices=SOLUTION_TYPES, default="", help="only this kind of work")
    add("--limit", type=positive, default=20, help="how many results (default 20)")
    add_filters(parser)


def run(call: Invocation) -> None:
    options, out = call.options, call.out
    query = " ".join(options.query)
    tags = [tag for given in options.tags for tag in given.split(",") if tag.strip()]
    if not (query.strip() or tags or options.type):
        raise Refusal("Give a query, --tags or --type.")
    within = narrowed(options)
    hits = rank(query, tags=tags, solution_type=options.type, within=within, limit=options.limit)
    if options.json:
        out.json([hit.to_json() for hit in hits])
        return
    for hit in hits:
        digest, session = hit.digest, hit.digest.session
        about = [short_id(session), utc_time(session.updated_at)[:10], digest.solution_type]
        about += [digest.outcome, *["stale"] * digest.is_stale]
        title = plain(one_line(session.title, 80), "bold")
        out.text(
            Text.assemble(
                (f"{hit.score:5.1f}  ", "green"), title, "  ", plain(" · ".join(about), "dim")
            )
        )
        out.text(f"       {digest.summary}")
        out.text(f"       {', '.join(map(str, hit.reasons))}\n", "cyan")
    if not hits:
        unranked = "No digest matches. `context-explorer sessions grep` searches the full text."
        out.text(unranked if Digest.objects.exists() else NO_DIGESTS)


def print_digest(out: Output, digest: Digest) -> None:
    out.text(f"\nDigest, written by {digest.model}", "bold")
    for caveat in digest.caveats:
        out.text(caveat, "yellow")
    out.facts(
        {
            "Summary": digest.summary,
            "Kind": f"{digest.solution_type}, {digest.outcome}",
            "Topics": ", ".join(digest.topics),
            "Tags": ", ".join(digest.tags),
            "Languages": ", ".join(digest.languages),
        }
    )
    sections = {
        "Learnings": digest.key_learnings,
        "Phases": [f"{p['name']} (beats {p['firstBeat']}–{p['lastBeat']})" for p in digest.phases],
        "Facts": [
            f"{fact['text']} ({'' if fact['supported'] else 'not found in '}beat {fact['beat']})"
            for fact in digest.facts
        ],
    }
    for heading, lines in sections.items():
        if lines:
            out.text(heading, "dim")
            out.text("\n".join(f"- {line}" for line in lines))
