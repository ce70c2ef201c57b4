"""Claude Code: a tree of JSON lines, in which one reply takes several lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats import anthropic
from compaction.formats.fields import content_text, mapping, moment, string, total
from explorer.transcripts.base.builder import Builder, Draft
from explorer.transcripts.base.files import MISSHAPEN, Reading, first_record
from explorer.transcripts.base.source import Sample, Source, files_under, folder_from
from explorer.transcripts.transcript import Transcript

NAME = "claude-code"

_NOISE = (
    "<local-command-",
    "<bash-input",
    "<bash-stdout",
    "<bash-stderr",
    "<task-notification",
    "<teammate-message",
    "[Request interrupted",
    "Stop hook feedback:",
    "This session is being continued",
)
_MARKUP = ("ide_opened_file", "ide_selection", "system-reminder")
_COMMAND_PART = re.compile(r"<command-(name|args)>([^<]*(?:<(?!/?command-)[^<]*)*)")
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "last-prompt", *_TITLES)
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class _Thread(Builder):
    """The main conversation of a file, or one sub-agent's inside it."""

    def __init__(self, *, is_subagent: bool) -> None:
        super().__init__()
        self.is_subagent = is_subagent
        self.lines: list[str] = []
        """The uuid of the line that each draft came from."""
        self.prompts_by_parent: defaultdict[str, list[str]] = defaultdict(list)
        self.reply_tokens: dict[str, int] = {}
        self._replies: dict[str, Draft] = {}
        self._command: tuple[Draft, Json] | None = None
        self._absorbed: dict[str, Draft] = {}

    def add(self, line: Json) -> None:
        self.now = moment(line.get("timestamp"))
        attachment = mapping(line.get("attachment"))
        match line.get("type"):
            case "assistant":
                self._assistant(line["message"])
            case "user":
                content = line["message"]["content"]
                if not self.results(anthropic.read_results(content)):
                    self._user(line, content)
            case "attachment" if attachment.get("type") == "queued_command":
                self._user(line, attachment.get("prompt"))
            case "queue-operation" if line.get("reason") == "absorbed_mid_turn":
                self._user(line, line.get("content"))
            case "system" if line.get("subtype") == "compact_boundary":
                self.compaction("")
        uuid = string(line.get("uuid")) or (self.lines[-1] if self.lines else "")
        self.lines += [uuid] * (len(self.drafts) - len(self.lines))

    def _assistant(self, message: Json) -> None:
        reply_id = string(message.get("id"))
        usage = message.get("usage")
        if (output := total(usage, "output_tokens")) is not None:
            # Every line of a reply repeats its usage, the early ones with a count so far.
            key = reply_id or f"line {len(self.reply_tokens)}"
            self.reply_tokens[key] = max(output, self.reply_tokens.get(key, 0))
        if message.get("model") == "<synthetic>":
            return
        if self._command:
            self._promote(*self._command)
            self._command = None
        reply = self._replies.get(reply_id) or self.reply()
        if reply_id:
            self._replies[reply_id] = reply
        self.extend(reply, anthropic.read_reply(message["content"]))
        reply.reported_tokens = total(usage, *_INPUT) or reply.reported_tokens
        self.model = string(message.get("model")) or self.model

    def _user(self, line: Json, content: object) -> None:
        text = content_text(content)
        if line.get("isCompactSummary"):
            marked = self.drafts and self.drafts[-1].kind == "compaction"
            (self.drafts[-1] if marked else self.compaction("")).say(text)
        elif line.get("isMeta") or self.is_subagent:
            self.user(text, "injected")
        elif text := _without_markup(text):
            draft = self.user(text, "injected")
            self._command = None
            if text.startswith(("<command-name>", "<command-message>")):
                parts = dict(_COMMAND_PART.findall(text))
                draft.text = f"{parts.get('name', '')} {parts.get('args', '')}".strip() or text
                self._command = (draft, line)  # a prompt only if the model answers it
            elif not text.startswith(_NOISE):
                self._promote(draft, line)

    def _promote(self, draft: Draft, line: Json) -> None:
        draft.kind = "prompt"
        if line["type"] == "user":
            self._absorbed.clear()
            if parent := string(line.get("parentUuid")):
                self.prompts_by_parent[parent].append(string(line.get("uuid")))
            return
        # A prompt typed mid-turn may be recorded twice: by the queue and as an attachment.
        other = "attachment" if line["type"] == "queue-operation" else "queue-operation"
        if self._absorbed.pop(f"{other} {draft.text}", None):
            draft.text = ""
        else:
            self._absorbed[f"{line['type']} {draft.text}"] = draft

    def drop_rewound(self, children: dict[str, list[str]]) -> int:
        """Drops what hangs from a prompt that a later one replaced, and counts those prompts.

        Walking up from the last line would lose parallel tool calls, which also fork the tree.
        """
        pending = [uuid for rivals in self.prompts_by_parent.values() for uuid in rivals[:-1]]
        dead: set[str] = set()
        while pending:
            if (uuid := pending.pop()) and uuid not in dead:
                dead.add(uuid)
                pending += children.get(uuid, ())
        drafts = list(zip(self.drafts, self.lines, strict=True))
        self.drafts = [draft for draft, uuid in drafts if uuid not in dead]
        return sum(draft.kind == "prompt" for draft, uuid in drafts if uuid in dead)


class _File:
    def __init__(self, reading: Reading) -> None:
        self.main = _Thread(is_subagent=reading.path.name.startswith("agent-"))
        self.inline: dict[str, _Thread] = {}
        self.children: defaultdict[str, list[str]] = defaultdict(list)
        self.session_id = ""
        self._threads: dict[str, _Thread] = {}
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        for line in reading.records():
            reading.note_unknown(line, "user", "assistant")
            if line.get("type") in ("user", "assistant") and not _has_content(line):
                reading.skipped[MISSHAPEN] += 1
                line["type"] = None  # it still links its children to its parent
            self._add(line)

    @property
    def title(self) -> str:
        # A summary line may describe another file, which its leaf gives away.
        own = [text for leaf, text in self._summaries.items() if leaf in self._threads]
        named = self._titles.get("custom-title") or self._titles.get("ai-title")
        return named or (own[-1] if own else "")

    def _add(self, line: Json) -> None:
        kind, uuid = string(line.get("type")), string(line.get("uuid"))
        if kind in _TITLES:
            self._titles[kind] = string(line.get(_TITLES[kind]))
        elif kind == "summary":
            self._summaries[string(line.get("leafUuid"))] = string(line.get("summary"))
        elif uuid not in self._threads:
            parent = string(line.get("parentUuid") or line.get("logicalParentUuid"))
            thread = self._thread_of(line, uuid, parent)
            if uuid:
                self._threads[uuid] = thread
                self.children[parent].append(uuid)
            self.session_id = self.session_id or string(line.get("sessionId"))
            thread.project = thread.project or string(line.get("cwd"))
            thread.branch = string(line.get("gitBranch")) or thread.branch
            thread.add(line)

    def _thread_of(self, line: Json, uuid: str, parent: str) -> _Thread:
        if self.main.is_subagent or not line.get("isSidechain"):
            return self.main
        thread = self._threads.get(parent, self.main)
        if thread is self.main:
            thread = self.inline.setdefault(uuid, _Thread(is_subagent=True))
        return thread


def _read(reading: Reading) -> Iterator[Transcript]:
    file, path = _File(reading), reading.path
    main, key = file.main, path.name.removesuffix(".zst").removesuffix(".jsonl")
    threads = [main, *file.inline.values()]
    reply_tokens = {name: n for thread in threads for name, n in thread.reply_tokens.items()}
    main.title = file.title
    main.project = next((thread.project for thread in threads if thread.project), "")
    links = {}
    if main.is_subagent:
        if parent := _folder_above_subagents(path) or file.session_id:
            key, links["parent_id"] = f"{parent}:{key}", f"{NAME}:{parent}"
        main.title = string(first_record(path.with_suffix(".meta.json")).get("description"))
    elif file.session_id not in ("", key):
        links["forked_from"] = f"{NAME}:{file.session_id}"
    abandoned = main.drop_rewound(file.children)
    yield main.finish(
        NAME,
        key,
        tool_calls=len({call for thread in threads for call in thread.call_names}),
        output_tokens=sum(reply_tokens.values()) if reply_tokens else None,
        reply_tokens={name: n for name, n in reply_tokens.items() if not name.startswith("line ")},
        abandoned_prompts=abandoned,
        **links,
    )
    for uuid, thread in file.inline.items():
        if thread.drafts:  # its tokens are in the file's figure, so it has none of its own
            yield thread.finish(NAME, f"{key}:agent-{uuid[:8]}", parent_id=f"{NAME}:{key}")


def _has_content(line: Json) -> bool:
    return isinstance(mapping(line.get("message")).get("content"), str | list)


def _without_markup(text: str) -> str:
    for name in _MARKUP:
        kept, *rest = text.split(f"<{name}>")
        pieces = [piece.partition(f"</{name}>") for piece in rest]
        text = kept + "".join(
            after if closed else f"<{name}>{inner}" for inner, closed, after in pieces
        )
    return text.strip()


def _folder_above_subagents(path: Path) -> str:
    return next((folder.parent.name for folder in path.parents if folder.name == "subagents"), "")


def _find() -> Iterable[Path]:
    projects = folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "projects"
    return (path for path in files_under(projects, ".jsonl") if not _ignores(path))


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
        or (line.get("type") in ("user", "assistant") and _has_content(line))
        for line in sample.records
    )


SOURCE = Source(
    name=NAME, label="Claude Code", find=_find, recognises=_recognises, read=_read, ignores=_ignores
)
