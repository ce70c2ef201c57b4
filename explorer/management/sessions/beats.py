"""`sessions beats`"""

from rich.table import Column
from rich.text import Text

from explorer.console.output import figures, number, one_line, plain
from explorer.management.sessions.argument import add_session_argument, open_session
from explorer.management.sessions.subcommand import Invocation, Subcommand
from explorer.transcripts.beats import Beat


def _run(call: Invocation) -> None:
    beats = open_session(call.options.session, call.out).beats
    if call.options.json:
        call.out.json([beat.to_json() for beat in beats])
    elif beats:
        columns = [*figures("Beat", "Context"), Column("Prompt, tools and outcome", ratio=1)]
        rows = ((str(b.number), _size(b), _story(b)) for b in beats)
        call.out.table(columns, rows)
    else:
        call.out.text("This session has no beats: nothing in it was asked or answered.")


def _size(beat: Beat) -> str:
    return number(beat.reported_tokens) if beat.reported_tokens else f"~{beat.context_tokens:,}"


def _story(beat: Beat) -> Text:
    tools = ", ".join(f"{name} ×{count}" for name, count in beat.tools.items())
    failed = f" ({beat.errors} failed)" if beat.errors else ""
    lines = [
        plain(one_line(beat.prompt), "bold"),
        plain("The tool compacted its context." if beat.compactions else "", "yellow"),
        plain(one_line(tools + failed), "cyan"),
        plain(one_line(beat.outcome) or "No answer.", "dim"),
    ]
    return Text("\n").join(filter(None, lines))


BEATS = Subcommand("beats", "list one session's beats", _run, add_session_argument)
