"""`sessions index`, `search`, `analyze` and `digest …`."""

from argparse import SUPPRESS, ArgumentParser
from functools import partial

from explorer.management.digests import ask, build, reports, search
from explorer.management.sessions.subcommand import (
    Invocation,
    Subcommand,
    add_filters,
    add_subcommands,
)

INDEX = Subcommand(
    "index",
    "write each new or changed session's topics, tags and summary, in one model call",
    partial(build.run, complete=False),
    build.add_arguments,
)
SEARCH = Subcommand("search", "rank the digests by a query", search.run, search.add_arguments)
ANALYZE = Subcommand(
    "analyze", "count topics, tools or patterns", reports.analyze, reports.add_analyze_arguments
)

_ACTIONS = (
    Subcommand(
        "build",
        "digest new and changed sessions, the newest first",
        partial(build.run, complete=True),
        build.add_build_arguments,
    ),
    Subcommand("overview", "everything at a glance", reports.overview, reports.add_arguments),
    Subcommand("stats", "what is digested, and its cost", reports.stats, add_filters),
    Subcommand("topics", "the commonest topics and tags", reports.topics, reports.add_arguments),
    Subcommand(
        "patterns", "how work ends, and what recurs", reports.patterns, reports.add_arguments
    ),
    SEARCH,
    Subcommand(
        "knowledge", "facts and learnings by project", reports.knowledge, reports.add_arguments
    ),
    Subcommand("ask", "answer a question from your sessions", ask.run, ask.add_arguments),
)


def _add_actions(parser: ArgumentParser) -> None:
    for own in add_subcommands(parser, _ACTIONS, "action"):
        for option in own._actions:  # or their defaults would undo what was typed before the action
            if option.dest in ("json", "sessions_dir"):
                option.default = SUPPRESS


def _run_action(call: Invocation) -> None:
    call.options.action.run(call)


DIGEST = Subcommand("digest", "build, search and question digests", _run_action, _add_actions)
