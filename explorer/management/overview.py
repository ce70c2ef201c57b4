"""What `context-explorer --help` prints. To ask each command would load the whole app."""

from argparse import ArgumentParser

COMMANDS = {
    "report": "where a session's or a run's tokens and money went",
    "resume": "compact a session and continue it in a coding tool",
    "compact": "compact a transcript, a message list or a run, and print it",
    "connect": "add back what a coding tool's own compaction loses",
    "recall": "get back what a compaction took out of a session",
    "sessions": "list, search, total and digest sessions; add chat exports",
    "explorations": "list, save and show the sessions of one piece of work",
    "evaluate": "score the strategies on your own sessions",
    "doctor": "what is ready, and what to fix",
    "serve": "serve the app; `serve --help` explains the options above",
    "browse": "open the session browser",
    "introspect": "`introspect browse` is another name for `browse`",
    "export": "write a run to a folder or a zip",
    "import": "bring an exported folder or zip back as a run",
    "restore": "bring back the runs that a lost or damaged database lacks",
    "account": "add an account for --login, or reset one",
    "bench": "measure four ways of sending a fan-out on your own backend",
    "hook": "what a connected tool runs after it compacts",
    "mcp": "serve recall and search to an agent, over MCP",
}


def overview(program: str) -> ArgumentParser:
    parser = ArgumentParser(
        program,
        usage="%(prog)s [--port PORT] [--host HOST] [--login] [--no-browser]\n"
        "       %(prog)s COMMAND [--help] ...",
        description="See what is in a conversation's context, what asking about it costs, and "
        "what compacting it would lose. With no command, it serves the app.",
        epilog="CONTEXT_EXPLORER_DIR sets the data folder, and CONTEXT_EXPLORER_MODEL the default "
        "model (provider/model). Variables are also read from .env.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    listing = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        listing.add_parser(name, help=summary)
    return parser
