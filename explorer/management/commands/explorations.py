from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from rich.table import Column

from compaction.context.json_values import Json
from compaction.context.text import count
from explorer.console.output import (
    Output,
    figures,
    inert,
    local_time,
    number,
    one_line,
)
from explorer.explorations.exploration import Exploration
from explorer.explorations.inferred import infer_groups
from explorer.explorations.lookup import UnknownSession, resolve, short_id
from explorer.explorations.models import SessionQuerySet, SourceSession
from explorer.explorations.projection import sessions_in
from explorer.explorations.saved.membership import all_saved, members_of, save_in
from explorer.explorations.saved.store import SavedExplorationStore, UnknownExploration
from explorer.explorations.search.rounds import from_search
from explorer.management.sessions.sync import add_sessions_dir, sync_first


class Command(BaseCommand):
    help = "List, save and show Explorations: the sessions that belong to one piece of work."

    def add_arguments(self, parser: CommandParser) -> None:
        choices = parser.add_subparsers(title="subcommands", metavar="SUBCOMMAND", required=True)

        def subcommand(name: str, summary: str, project: str) -> ArgumentParser:
            own: ArgumentParser = choices.add_parser(name, help=summary, description=summary)
            own.add_argument("--project", metavar="DIR", help=project)
            own.add_argument("--json", action="store_true", help="print JSON only")
            add_sessions_dir(own)
            own.set_defaults(subcommand=name)
            return own

        listing = subcommand("list", "list the saved ones, newest first", "only this project's")
        listing.add_argument(
            "--inferred", action="store_true", help="list the inferred groupings instead"
        )
        save = subcommand(
            "save",
            "name some sessions, or add them to the Exploration of that name",
            "the project to save it in (default: the current folder)",
        )
        save.add_argument("name", metavar="NAME")
        save.add_argument(
            "ids", metavar="ID", nargs="*", help="a session's id, or an inferred grouping's"
        )
        save.add_argument("--search", metavar="TEXT", help="also the sessions that mention this")
        show = subcommand("show", "show one with its members", "the project that it is saved in")
        show.add_argument("name", metavar="NAME", help="its name, its file's name or its id")

    def handle(self, *args: Any, **options: Any) -> None:
        out = Output(self)
        sync_first(out, options["sessions_dir"])
        try:
            {"list": _list, "save": _save, "show": _show}[options["subcommand"]](
                Namespace(**options), out
            )
        except (ValueError, UnknownExploration, UnknownSession) as error:
            raise CommandError(inert(str(error))) from error
        except PermissionError as error:
            raise CommandError(
                f"Cannot write {error.filename}. Make it writable, or choose another --project."
            ) from error


def _list(options: Namespace, out: Output) -> None:
    if options.inferred:
        found = _inferred(options.project)
    else:
        found, broken = _store(options.project).scan() if options.project else all_saved()
        for error in broken:
            out.note(f"Broken manifest: {error}")
    if options.json:
        out.json([each.to_json() for each in found])
    elif not found:
        hint = "None is saved. Name one with `context-explorer explorations save NAME ID...`."
        out.text("No sessions seem to belong together." if options.inferred else hint)
    elif options.inferred:
        rows = [(e.id, number(len(e.members)), e.name, ", ".join(e.reasons)) for e in found]
        out.table([Column("Id", no_wrap=True), *figures("Sessions"), "Name", "Why"], rows)
    else:
        rows = [
            (e.name, number(len(e.members)), local_time(e.saved), str(e.project)) for e in found
        ]
        out.table(["Name", *figures("Sessions"), Column("Saved", no_wrap=True), "Project"], rows)


def _save(options: Namespace, out: Output) -> None:
    members = [member for name in options.ids for member in _named(name).members]
    if options.search:
        members += from_search(options.search, SourceSession.objects.matching()).members
    if not members:
        raise CommandError(
            "No session mentions that, so nothing was saved."
            if options.search
            else "Name its sessions: give their ids, or --search TEXT."
        )
    saved = save_in(options.project or ".", Exploration("", tuple(members)), options.name)
    if options.json:
        out.json(saved.to_json())
    else:
        out.text(f"Saved “{saved.name}” with {count(len(saved.members), 'session')}: {saved.path}")


def _show(options: Namespace, out: Output) -> None:
    exploration = _find(options.name, options.project)
    members = members_of(exploration)
    if options.json:
        resolved = [member.to_json() | _state(session) for member, session in members]
        out.json(exploration.to_json() | {"members": resolved})
        return
    out.text(exploration.name, "bold")
    when = local_time(exploration.saved) if exploration.saved else ""
    why = ", ".join(exploration.reasons)
    out.facts(
        {"Kind": exploration.kind, "Saved": when, "Why": why, "File": str(exploration.path or "")}
    )
    out.text()
    rows = [
        (short_id(s), s.source, local_time(s.updated_at), number(s.beat_count), one_line(s.title))
        if s
        else (m.source_session_id, m.source, "missing", number(None), one_line(m.label))
        for m, s in members
    ]
    out.table([Column("Id", no_wrap=True), "Tool", "Updated", *figures("Beats"), "Title"], rows)


def _state(session: SourceSession | None) -> Json:
    return {"missing": False, "session": session.to_json()} if session else {"missing": True}


def _find(name: str, project: str | None) -> Exploration:
    """In the project that was named; else here, or in the one project that has it."""
    if name.startswith("exp-virtual-"):
        return _named(name)
    try:
        return _store(project or ".").get(name)
    except UnknownExploration:
        others = set() if project else {each.project for each in all_saved()[0] if each.project}
        found = [each for folder in sorted(others) if (each := _look_in(folder, name))]
        if not found:
            raise
    if len(found) > 1:
        folders = ", ".join(str(each.project) for each in found)
        raise CommandError(inert(f"Several projects have {name!r}: {folders}. Add --project."))
    return found[0]


def _look_in(project: Path, name: str) -> Exploration | None:
    try:
        return SavedExplorationStore(project).get(name)
    except UnknownExploration:
        return None


def _named(name: str) -> Exploration:
    if not name.startswith("exp-virtual-"):
        return Exploration.of([resolve(name)], name)
    if found := next((each for each in _inferred(None) if each.id == name), None):
        return found
    raise UnknownExploration(f"There is no grouping {name!r} now. See `list --inferred`.")


def _inferred(project: str | None) -> list[Exploration]:
    sessions: SessionQuerySet = (
        sessions_in(project) if project else SourceSession.objects.matching()
    )
    return [group.exploration for group in infer_groups(sessions.top_level())]


def _store(project: str) -> SavedExplorationStore:
    if not (store := SavedExplorationStore(project)).project.is_dir():
        raise CommandError(f"{project} is not a folder. Name the project's folder.")
    return store
