import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from explorer.handover.library import Library
from explorer.handover.recall import recall, search

HELP = (
    "Get back what a compaction took out of a session. It follows every resume back to the first "
    "session."
)


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY|HANDLE", help="words, or a handle such as r-1a2b3c4d")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--session", default="", metavar="ID|FILE", help="default: this folder's newest")
    where("--all", action="store_true", help="search all the sessions of this folder")
    add("--project", type=Path, default=Path(), metavar="DIR", help="in place of this folder")
    add("--page", type=int, default=1, metavar="N", help="a later page of a long result")
    add("--json", action="store_true", help="print JSON only")


def run(options: Namespace) -> str:
    library, query = Library(options.project), " ".join(options.query)
    if options.all:
        found = search(library, query, options.page)
    else:
        found = recall(library, query, options.session, options.page)
    return json.dumps(found.to_json(), indent=2) if options.json else found.as_record()
