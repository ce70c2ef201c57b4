import json
import sys
from argparse import ArgumentParser, Namespace

from explorer.handover.hook import respond
from explorer.transcripts.stores import STORES

HELP = (
    "Add what a coding tool's own summary lost. `connect` has the tool run this after it compacts, "
    "with the event on standard input."
)


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("tool", choices=STORES)


def run(options: Namespace) -> str:
    response = respond(options.tool, sys.stdin.buffer.read())
    return json.dumps(response) if response else ""
