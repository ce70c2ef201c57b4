from argparse import ArgumentParser, Namespace

from rich.table import Column

from compaction.context.json_values import Json, known
from compaction.context.text import count
from explorer.console import command
from explorer.console.output import (
    Output,
    figures,
    number,
    one_line,
    utc_time,
)
from explorer.explorations.catalog import find_exploration, gather, inferred_in, saved_in
from explorer.explorations.exploration import Member
from explorer.explorations.lookup import sessions_named, short_id
from explorer.explorations.models import SourceSession
from explorer.explorations.saved.manifest import ManifestError
from explorer.explorations.saved.membership import members_of, save_in
from explorer.management.sessions.subcommand import (
    Invocation,
    Subcommand,
    add_subcommands,
)
from explorer.management.sessions.sync import sync_first


class Command(command.Command):
    help = "List, save and show Explorations: the sessions that belong to one piece of work."
    json_help = ""

    def add_options(self, parser: ArgumentParser) -> None:
        add_subcommands(parser, _SUBCOMMANDS)

    def run(self, options: Namespace, out: Output) -> None:
        options.subcommand.run(Invocation(options, out, sync_first(out, options.sessions_dir)))


def _add_list_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--project", metavar="DIR", help="only this project's")
    add("--inferred", action="store_true", help="list the inferred groupings instead")


def _add_save_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--project", metavar="DIR", help="the project to save it in (default: the current folder)")
    add("name", metavar="NAME")
    add("ids", metavar="ID", nargs="*", help="a session's id, or an inferred grouping's")
    add("--search", metavar="TEXT", help="also the sessions that mention this")


def _add_show_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--project", metavar="DIR", help="the project that it is saved in")
    parser.add_argument("name", metavar="NAME", help="its name, its file's name or its id")


def _list(call: Invocation) -> None:
    options, out = call.options, call.out
    broken: list[ManifestError] = []
    if options.inferred:
        found = inferred_in(options.project)
    else:
        found, broken = saved_in(options.project)
        for error in broken:
            out.note(f"Broken manifest: {error}")
    if options.json:
        out.json([each.to_json() for each in found])
    elif not found:
        hint = "None is saved. Name one with `context-explorer explorations save NAME ID...`."
        hint = "No other is saved." if broken else hint
        out.text("No sessions seem to belong together." if options.inferred else hint)
    elif options.inferred:
        rows = [(e.id, number(len(e.members)), e.name, ", ".join(e.reasons)) for e in found]
        out.table([Column("Id", no_wrap=True), *figures("Sessions"), "Name", "Why"], rows)
    else:
        rows = [(e.name, number(len(e.members)), utc_time(e.saved), str(e.project)) for e in found]
        out.table(["Name", *figures("Sessions"), Column("Saved", no_wrap=True), "Project"], rows)


def _save(call: Invocation) -> None:
    options, out = call.options, call.out
    saved = save_in(options.project or ".", gather(options.ids, options.search), options.name)
    if options.json:
        out.json(saved.to_json())
    else:
        out.text(f"Saved “{saved.name}” with {count(len(saved.members), 'session')}: {saved.path}")


def _show(call: Invocation) -> None:
    options, out = call.options, call.out
    exploration = find_exploration(options.name, options.project)
    members = members_of(exploration)
    if options.json:
        resolved = [member.to_json() | _state(member, session) for member, session in members]
        out.json(exploration.to_json() | {"members": resolved})
        return
    out.text(exploration.name, "bold")
    when = utc_time(exploration.saved) if exploration.saved else ""
    why = ", ".join(exploration.reasons)
    out.facts(
        {"Kind": exploration.kind, "Saved": when, "Why": why, "File": str(exploration.path or "")}
    )
    out.text()
    rows = [
        (short_id(s), s.source, utc_time(s.updated_at), number(s.beat_count), one_line(s.title))
        if s
        else (m.source_session_id, m.source, _absence(m), number(None), one_line(m.label))
        for m, s in members
    ]
    out.table([Column("Id", no_wrap=True), "Tool", "Updated", *figures("Beats"), "Title"], rows)
    for member, session in members:
        if not session and (meant := _meant_by(member)):
            out.note(f"{member.source_session_id} could be {', '.join(meant)}. Lengthen it.")


def _meant_by(member: Member) -> list[str]:
    return [session.public_id for session in sessions_named(member.source_session_id)]


def _absence(member: Member) -> str:
    return "ambiguous" if _meant_by(member) else "missing"


def _state(member: Member, session: SourceSession | None) -> Json:
    if session:
        return {"missing": False, "session": session.to_json()}
    return known(missing=True, couldBe=_meant_by(member) or None)


_SUBCOMMANDS = (
    Subcommand("list", "list the saved ones, newest first", _list, _add_list_arguments),
    Subcommand(
        "save",
        "name some sessions, or add them to the Exploration of that name",
        _save,
        _add_save_arguments,
    ),
    Subcommand("show", "show one with its members", _show, _add_show_arguments),
)
