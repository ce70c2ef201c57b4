"""`sessions show`"""

from argparse import ArgumentParser

from compaction.context.json_values import Json, known
from compaction.formats.records import to_json
from explorer.common.figures import percent
from explorer.console.output import Output, number, one_line, utc_time
from explorer.digests.models import digest_of
from explorer.explorations.models import SourceSession
from explorer.management.digests.search import print_digest
from explorer.management.sessions.argument import Opened, add_session_argument, open_session
from explorer.management.sessions.subcommand import Invocation, Subcommand
from explorer.transcripts.transcript import Entry

_SHOWN = 8


def _add_arguments(parser: ArgumentParser) -> None:
    add_session_argument(parser)
    parser.add_argument("--messages", action="store_true", help="include every message")


def _run(call: Invocation) -> None:
    opened = open_session(call.options.session, call.out)
    session = opened.session
    subagents = list(session.subagents.reverse()) if session.pk else []
    entries = list(opened.entries()) if call.options.messages else None
    if call.options.json:
        call.out.json(_to_json(opened, subagents, entries))
        return
    _describe(call.out, session, subagents)
    if digest := digest_of(session):
        print_digest(call.out, digest)
    for entry in entries or ():
        _print_entry(call.out, entry)


def _to_json(opened: Opened, subagents: list[SourceSession], entries: list[Entry] | None) -> Json:
    return opened.session.to_json() | known(
        tools=opened.session.tools,
        files=opened.session.files,
        subagents=[subagent.to_json() for subagent in subagents] or None,
        digest=digest.to_json() if (digest := digest_of(opened.session)) else None,
        skipped=opened.skipped or None,
        messages=entries and [to_json(e.message) | {"kind": e.kind} for e in entries],
    )


def _describe(out: Output, session: SourceSession, subagents: list[SourceSession]) -> None:
    abandoned, shared = session.abandoned_prompts, session.shared_output_tokens
    deleted = session.pk and session.is_archived
    out.text(session.title or "Untitled", "bold")
    out.facts(
        {
            "Id": session.public_id,
            "Project": session.project,
            "Branch": session.branch,
            "Model": session.model,
            "Time": f"{utc_time(session.started_at)} to {utc_time(session.updated_at)}",
            "Beats": number(session.beat_count)
            + (f", and {abandoned:,} on abandoned branches" if abandoned else ""),
            "Context": f"{'' if session.reported_tokens else 'about '}{session.size:,} tokens"
            + (f", {percent(session.fullness)} of the window" if session.fullness else ""),
            "Cost": session.cost.as_rough_dollars if session.cost else "",
            "Compactions": number(session.compactions) if session.compactions else "",
            "Output tokens": (
                "not recorded" if session.output_tokens is None else number(session.output_tokens)
            )
            + (f", of which {shared:,} were copied" if shared else ""),
            "Tool calls": number(session.tool_calls),
            "Tools": _first_few([f"{name} ×{count}" for name, count in session.tools.items()]),
            "Files": _first_few(
                [
                    name.removeprefix(f"{session.project}/") if session.project else name
                    for name in session.files
                ]
            ),
            "Sub-agent of": session.parent_ref,
            "Forked from": session.forked_from,
            "Sub-agents": _first_few([subagent.public_id for subagent in subagents]),
            "File": session.path + (" (deleted; this is the stored copy)" if deleted else ""),
        }
    )


def _first_few(items: list[str]) -> str:
    rest = f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else ""
    return ", ".join(map(one_line, items[:_SHOWN])) + rest


def _print_entry(out: Output, entry: Entry) -> None:
    message = entry.message
    speaker = message.role if entry.kind in ("prompt", "message") else entry.kind
    out.text(f"\n{speaker} {message.tool_name}".rstrip(), "bold cyan")
    if message.text:
        out.text(message.text, "dim" if message.role == "tool" else "")
    for call in message.tool_calls:
        out.text(f"→ {call.name} {call.arguments}", "dim")


SHOW = Subcommand("show", "describe one session", _run, _add_arguments)
