"""`sessions add`, `sessions uploads` and `sessions delete`"""

from argparse import ArgumentParser
from pathlib import Path

from compaction.context.text import count
from explorer.common.errors import Invalid
from explorer.console.output import figures, number, utc_time
from explorer.explorations.sync.uploads import add_file, all_uploads, find_upload
from explorer.management.sessions.subcommand import Invocation, Subcommand
from explorer.transcripts.base.files import TranscriptError


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a transcript, or a chat export")


def _add(call: Invocation) -> None:
    added, faults = [], []
    for name in call.options.files:
        try:
            with call.out.progress(f"Reading {name}") as progress:
                added.append(upload := add_file(Path(name).expanduser(), progress))
        except TranscriptError as error:
            faults.append(f"{name} was not added. {error}")
            continue
        if upload.problem:
            call.out.note(f"{name} was read in part. {upload.problem}")
        if not call.options.json:
            stored = count(upload.session_count, "session")
            outcome = f"{stored} stored from it" if upload.session_count else "nothing new"
            call.out.text(f"{name}: {outcome} (upload {upload.id}).")
    if call.options.json:
        call.out.json([upload.to_json() for upload in added])
    elif added:
        call.out.note("`context-explorer sessions list --all` lists them.")
    if faults:
        raise Invalid("\n".join(faults))


def _list(call: Invocation) -> None:
    uploads = all_uploads()
    if call.options.json:
        call.out.json([upload.to_json() for upload in uploads])
    elif uploads:
        rows = ((u.id, utc_time(u.added_at), number(u.session_count), u.name) for u in uploads)
        call.out.table(["Upload", "Added", *figures("Sessions"), "File"], rows)
    else:
        call.out.text("There are no uploads. `context-explorer sessions add FILE` adds one.")


def _delete_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("upload", metavar="ID", help="an upload's id, or that of a session of it")
    parser.add_argument("--yes", action="store_true", help="do not ask first")


def _delete(call: Invocation) -> None:
    upload = find_upload(call.options.upload)
    if not call.options.yes:
        sessions = count(upload.session_count, "session")
        call.out.note(f"This deletes the stored {upload.name}, and its {sessions} with any Digest.")
        call.out.confirm("Nothing was deleted.", "Add --yes to agree.")
    removed = upload.delete()
    if call.options.json:
        call.out.json({"id": upload.id, "removed": removed})
    else:
        call.out.text(f"Deleted {upload.name} and {count(removed, 'session')}.")


ADD = Subcommand("add", "store a copy of a transcript or a chat export", _add, _add_arguments)
UPLOADS = Subcommand("uploads", "list the files that were added or uploaded", _list, lambda _: None)
DELETE = Subcommand("delete", "delete an upload and its sessions", _delete, _delete_arguments)
