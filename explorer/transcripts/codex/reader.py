"""Codex CLI: a rollout holds the model's items, and events that repeat them for display."""

import glob
from collections.abc import Iterator
from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats import openai_responses
from compaction.formats.fields import (
    content_text,
    count,
    dig,
    mapping,
    mappings,
    moment,
    string,
)
from explorer.transcripts.base.builder import Builder, Draft
from explorer.transcripts.base.files import (
    MISSHAPEN,
    Reading,
    TranscriptError,
    open_database,
)
from explorer.transcripts.base.source import Sample, Source, files_under, folder_from
from explorer.transcripts.transcript import Transcript

NAME = "codex"

_INJECTED = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<context-explorer>",
    "<record-",
)
_WRAPPERS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_FOLDERS = ("sessions", "archived_sessions")


class _Rollout(Builder):
    def __init__(self) -> None:
        super().__init__()
        self.is_own = True
        """False while a fork replays its parent: that is context, but not this session's work."""
        self.is_subagent = False
        self.own_calls: set[str] = set()
        self.abandoned = 0
        self._output_so_far = 0
        self._turns: list[int] = []
        self._last_prompt: tuple[str, Draft] | None = None

    def add(self, kind: str, payload: Json) -> None:
        match kind:
            case "response_item":
                self.item(payload)
            case "event_msg":
                self._event(payload)
            case "turn_context":
                self.model = string(payload.get("model")) or self.model
                self.project = self.project or string(payload.get("cwd"))
            case "compacted":
                summary, history = string(payload.get("message")), _Rollout()
                for item in mappings(payload.get("replacement_history")):
                    history.item(item)
                kept = [m for m in history.messages() if not (summary and summary in m.text)]
                self.compaction(summary, kept)

    def item(self, item: Json) -> None:
        for message in openai_responses.read(item):
            if message.role == "assistant":
                self.extend(self.open_reply(), message)
                self.own_calls.update(call.id for call in message.tool_calls if self.is_own)
            elif message.role == "tool":
                self.results([message])
            elif message.role == "system" or message.text.lstrip().startswith(_INJECTED):
                self.user(message.text, "injected")
            else:
                self._prompt("item", message.text)

    def _event(self, event: Json) -> None:
        match event.get("type"):
            case "user_message" if event.get("is_title"):  # in a session that we wrote
                self.title = string(event.get("message"))
            case "user_message":
                self._prompt("event", string(event.get("message")) or "[image]")
            case "item_completed" if dig(event, "item", "type") == "UserMessage":
                self._prompt("completed", content_text(dig(event, "item", "content")))
            case "token_count":
                self._usage(event.get("info"))
            case "thread_name_updated":
                self.title = string(event.get("thread_name"))
            case "thread_rolled_back" if turns := count(event.get("num_turns")):
                undone, self._turns = self._turns[-turns:], self._turns[:-turns]
                if undone:
                    self.abandoned += sum(d.kind == "prompt" for d in self.drafts[undone[0] :])
                    del self.drafts[undone[0] :]
                self._last_prompt = None

    def _prompt(self, form: str, text: str) -> None:
        """A prompt is written in up to three forms, in any order. An event has it as typed."""
        if self._last_prompt and form not in self._last_prompt[0]:
            forms, draft = self._last_prompt
            if form != "item":
                draft.text = text
            self._last_prompt = (f"{forms} {form}", draft)
            return
        if self._last_prompt and self._last_prompt[0] == "item" and form == "item":
            self._demote_unannounced(self._last_prompt[1])
        self._turns.append(len(self.drafts))
        by_person = self.is_own and not self.is_subagent
        self._last_prompt = (form, self.user(text, "prompt" if by_person else "injected"))

    def _demote_unannounced(self, draft: Draft) -> None:
        """Markup that no event announced is context of a kind that `_INJECTED` does not list."""
        if draft.text.lstrip().startswith("<"):
            draft.kind = "injected"
            self._turns.pop()

    def open_reply(self) -> Draft:
        if self._last_prompt and self._last_prompt[0] == "item" and len(self._turns) > 1:
            self._demote_unannounced(self._last_prompt[1])
        self._last_prompt = None
        return super().open_reply()

    def _usage(self, info: object) -> None:
        so_far = count(dig(info, "total_token_usage", "output_tokens"))
        if so_far is None:
            return
        if self.is_own:
            self.spend(max(so_far - self._output_so_far, 0))
        self._output_so_far = so_far
        if reply := next((d for d in reversed(self.drafts) if d.role == "assistant"), None):
            reply.reported_tokens = count(dig(info, "last_token_usage", "input_tokens"))


def _read(reading: Reading) -> Iterator[Transcript]:
    rollout, path = _Rollout(), reading.path
    meta: Json | None = None
    inherited: set[str] = set()
    for line in reading.records():
        kind, payload = _unwrapped(line)
        reading.note_unknown(line, *_WRAPPERS)
        if kind == "response_item":
            reading.note_unknown({"type": dig(payload, "type"), "payload": payload}, "message")
        rollout.now = moment(line.get("timestamp")) or rollout.now
        if payload is None:
            reading.skipped[MISSHAPEN] += 1
        elif kind == "session_meta" and meta is None:
            meta = payload
            rollout.project = string(meta.get("cwd"))
            rollout.branch = string(dig(meta, "git", "branch"))
            rollout.is_subagent = "subagent" in mapping(meta.get("source"))
            if origin := string(meta.get("forked_from_id")):
                inherited = _inherited_turns(path, origin)
                rollout.is_own = not inherited
        else:
            if inherited and not rollout.is_own and (turn := _turn_started(kind, payload)):
                rollout.is_own = turn not in inherited
            rollout.add(kind, payload)
    meta = meta or {}
    key = string(meta.get("id")) or path.name.partition(".")[0][-36:]
    parent = string(dig(meta, "source", "subagent", "thread_spawn", "parent_thread_id"))
    origin = string(meta.get("forked_from_id"))
    rollout.title = rollout.title or _stored_title(path, key)
    yield rollout.finish(
        NAME,
        key,
        parent_id=parent and f"{NAME}:{parent}",
        forked_from=origin and f"{NAME}:{origin}",
        tool_calls=len(rollout.own_calls),
        abandoned_prompts=rollout.abandoned,
    )


def _unwrapped(line: Json) -> tuple[str, Json | None]:
    kind, payload = string(line.get("type")), line.get("payload")
    if kind in _WRAPPERS or "payload" in line:
        return kind, payload if isinstance(payload, dict) else None
    # The oldest rollouts have a bare header and bare items.
    return ("session_meta" if _is_bare_header(line) else "response_item"), line


def _is_bare_header(line: Json) -> bool:
    return "type" not in line and {"id", "timestamp", "instructions"} <= line.keys()


def _turn_started(kind: str, payload: Json) -> str:
    starts = kind == "turn_context" or payload.get("type") == "task_started"
    return string(payload.get("turn_id")) if starts else ""


def _turns(path: Path) -> list[tuple[str, str]]:
    lines = (_unwrapped(line) for line in Reading(path).records())
    return [(kind, turn) for kind, payload in lines if (turn := _turn_started(kind, payload or {}))]


def _inherited_turns(path: Path, origin: str) -> set[str]:
    """The turns that a fork replays. Without its parent's file, those with no `turn_context`."""
    own = _turns(path)
    home = _home_of(path)
    name = f"rollout-*{glob.escape(origin)}.jsonl*"
    places = [path.parent.glob(name), *([home.glob(f"*sessions/**/{name}")] if home else [])]
    # The id comes from the file, and must not steer the search out of these folders.
    if origin.replace("-", "").isalnum():
        for parent in (found for place in places for found in place if found != path):
            return {turn for _, turn in _turns(parent)} & {turn for _, turn in own}
    first = next((turn for kind, turn in own if kind == "turn_context"), None)
    ids = [turn for _, turn in own]
    return set(ids[: ids.index(first)]) if first else set()


def _home_of(path: Path) -> Path | None:
    return next((folder.parent for folder in path.parents if folder.name in _FOLDERS), None)


def _stored_title(path: Path, key: str) -> str:
    home = _home_of(path)
    for state in sorted(home.glob("state_*.sqlite"), reverse=True) if home else ():
        try:
            with open_database(state) as database:
                row = database.execute("SELECT title FROM threads WHERE id = ?", [key]).fetchone()
        except TranscriptError:
            continue  # the first prompt will do
        if row:
            return string(row[0])
    return ""


def _find() -> Iterator[Path]:
    home = folder_from("CODEX_HOME", Path.home() / ".codex")
    for folder in _FOLDERS:
        yield from files_under(home / folder, ".jsonl", ".jsonl.zst")


def _recognises(sample: Sample) -> bool:
    return any(
        (line.get("type") in _WRAPPERS and "payload" in line) or _is_bare_header(line)
        for line in sample.records
    )


SOURCE = Source(name=NAME, label="Codex CLI", find=_find, recognises=_recognises, read=_read)
