"""Claude Code: a file's lines, sorted into its main conversation and its inline sub-agents."""

import re
from collections import defaultdict
from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats.fields import mapping, string
from explorer.transcripts.base.files import MISSHAPEN, Reading, open_text
from explorer.transcripts.claude_code.requests import Requests
from explorer.transcripts.claude_code.thread import Thread

TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_SIDECHAIN = re.compile(r'"isSidechain"\s*:\s*true')
_REQUEST_ROWS = ("api-request", "api-request-shape", "api-request-blob")
"""These repeat what was sent. A blob holds a message, but none that the other lines lack."""


class SessionFile:
    def __init__(self, reading: Reading) -> None:
        self._requests = Requests()
        self.main = Thread(self._requests, is_subagent=reading.path.name.startswith("agent-"))
        self.inline: dict[str, Thread] = {}
        self.children: defaultdict[str, list[str]] = defaultdict(list)
        self.session_ids: dict[str, None] = {}
        """In order. A fork may keep its origin's id on the lines that it copied."""
        self.requested_by = ""
        """The session that made the calls which this one copied, where the lines say."""
        self.totals: list[tuple[int, Json]] = []
        """Each `cost-state` line, with the serial of the draft that follows it."""
        self._threads: dict[str, Thread] = {}
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        for line in reading.records():
            reading.note_unknown(line, "user", "assistant", *_REQUEST_ROWS)
            if line.get("type") in ("user", "assistant") and not has_content(line):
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
        self._requests.add(line)
        if kind == "cost-state":
            self.totals.append((self.main.next_serial, line))
        elif kind in TITLES:
            self._titles[kind] = string(line.get(TITLES[kind]))
        elif kind == "summary":
            self._summaries[string(line.get("leafUuid"))] = string(line.get("summary"))
        elif uuid not in self._threads:
            parent = string(line.get("parentUuid") or line.get("logicalParentUuid"))
            thread = self._thread_of(line, uuid, parent)
            if uuid:
                self._threads[uuid] = thread
                self.children[parent].append(uuid)
            if session_id := string(line.get("sessionId")):
                self.session_ids[session_id] = None
            self.requested_by = string(line.get("requestSessionId")) or self.requested_by
            thread.project = thread.project or string(line.get("cwd"))
            thread.branch = string(line.get("gitBranch")) or thread.branch
            thread.add(line)

    def _thread_of(self, line: Json, uuid: str, parent: str) -> Thread:
        if self.main.is_subagent or not line.get("isSidechain"):
            return self.main
        thread = self._threads.get(parent, self.main)
        if thread is self.main:
            thread = self.inline.setdefault(uuid, Thread(self._requests, is_subagent=True))
        return thread


def has_inline_subagents(path: Path) -> bool:
    """A glance, which spares most files a second reading."""
    with open_text(path) as lines:
        return any(map(_SIDECHAIN.search, lines))


def has_content(line: Json) -> bool:
    return isinstance(mapping(line.get("message")).get("content"), str | list)
