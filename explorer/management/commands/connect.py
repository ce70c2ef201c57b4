import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from explorer.console import command
from explorer.console.output import Output
from explorer.handover.connections import NEXT_STEPS, Change, apply, changes_for
from explorer.transcripts.stores import STORES


class Command(command.Command):
    help = (
        "Make a coding tool's own compaction safe. After each one, a hook adds what the summary "
        "lost, and the agent can recall the rest. It shows the change and asks first."
    )

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("tool", choices=STORES)
        parser.add_argument("--yes", action="store_true", help="do not ask")
        parser.add_argument("--remove", action="store_true", help="undo it")

    def run(self, options: Namespace, out: Output) -> None:
        store, say = STORES[options.tool], out.note if options.json else out.text
        changes = changes_for(store.name, remove=options.remove)
        for change in changes:
            say("\n".join(_shown(change)) + "\n")
        if changes and not store.is_installed:
            say(f"{store.label} was not found here. The change would wait for it.")
        if changes and not options.yes:
            out.confirm("Nothing was changed.", "Add --yes to agree.")
        apply(changes)
        if options.json:
            made = [change.to_json() for change in changes]
            out.json({"tool": store.name, "connected": not options.remove, "changes": made})
        if options.remove:
            say(f"{store.label} is {'no longer' if changes else 'not'} connected.")
        elif changes:
            say(f"{store.label} is connected. {NEXT_STEPS[store.name]}")
        else:
            say(f"{store.label} is already connected.")


def _shown(change: Change) -> Iterator[str]:
    """Only our own entry: the rest of such a file may hold keys."""
    yield f"{change.setting.path}: {change.setting.name}"
    for sign, value in (("-", change.before), ("+", change.after)):
        if value is not None:
            text = value if isinstance(value, str) else json.dumps(value, indent=2, default=str)
            yield from (f"{sign} {line}".rstrip() for line in text.splitlines())
