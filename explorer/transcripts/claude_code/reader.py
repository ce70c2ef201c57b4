"""Claude Code: a tree of JSON lines, in which one reply takes several lines."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from compaction.formats.fields import string
from explorer.transcripts.base.files import Reading, first_record
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source, folder_from
from explorer.transcripts.claude_code.compactions import add_compaction_calls
from explorer.transcripts.claude_code.session_file import TITLES, SessionFile, has_content
from explorer.transcripts.transcript import Transcript

NAME = "claude-code"

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "last-prompt", *TITLES)


def _read(reading: Reading) -> Iterator[Transcript]:
    file, path = SessionFile(reading), reading.path
    main, key = file.main, path.name.removesuffix(".zst").removesuffix(".jsonl")
    threads = [main, *file.inline.values()]
    main.title = file.title
    main.project = next((thread.project for thread in threads if thread.project), "")
    links = {}
    first_id = next(iter(file.session_ids), "")
    if main.is_subagent:
        if parent := _folder_above_subagents(path) or first_id:
            key, links["parent_id"] = f"{parent}:{key}", f"{NAME}:{parent}"
        main.title = string(first_record(path.with_suffix(".meta.json")).get("description"))
    elif origin := file.requested_by or (first_id if len(file.session_ids) > 1 else ""):
        links["forked_from"] = f"{NAME}:{origin}" if origin != key else ""
    if not main.is_subagent:
        add_compaction_calls(file, path.with_name(key) / "subagents")
    main.note_windows()
    outputs = [n for thread in threads if (n := thread.log.output_tokens) is not None]
    main.drop_rewound(file.children)
    yield main.finish(
        NAME,
        key,
        tool_calls=len({call for thread in threads for call in thread.call_names}),
        output_tokens=sum(outputs) if outputs else None,
        **links,
    )
    for uuid, thread in file.inline.items():
        if thread.drafts:  # its tokens are in the file's figure, so it has none of its own
            inline = thread.finish(NAME, f"{key}:agent-{uuid[:8]}", parent_id=f"{NAME}:{key}")
            yield replace(inline, output_tokens=None)


def _folder_above_subagents(path: Path) -> str:
    return next((folder.parent.name for folder in path.parents if folder.name == "subagents"), "")


def _locate(search: Search) -> Iterable[Path]:
    projects = folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "projects"
    return (path for path in search.under(projects, ".jsonl") if not _ignores(path))


def _ignores(path: Path) -> bool:
    # An `acompact` agent only wrote a summary, which its parent holds.
    name = path.name
    return name.startswith("agent-acompact") or name.endswith((".meta.json", "sessions-index.json"))


def _recognises(sample: Sample) -> bool:
    if not sample.records:  # it leaves empty files behind
        return sample.path.suffix == ".jsonl" and sample.path.parent.parent.name == "projects"
    return any(
        line.get("type") in _BOOKKEEPING
        or "parentUuid" in line
        or (line.get("type") in ("user", "assistant") and has_content(line))
        for line in sample.records
    )


SOURCE = Source(
    name=NAME,
    label="Claude Code",
    locate=_locate,
    recognises=_recognises,
    read=_read,
    ignores=_ignores,
)
