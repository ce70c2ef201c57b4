"""Claude Code: one conversation, built from its lines in the order of the file."""

import re
from collections import defaultdict

from compaction.context.json_values import Json
from compaction.formats import anthropic
from compaction.formats.fields import content_text, count, dig, mapping, moment, string
from explorer.transcripts.base.builder import Builder, Draft
from explorer.transcripts.base.call_log import Logged
from explorer.transcripts.claude_code import usage
from explorer.transcripts.claude_code.requests import Requests, attached_parts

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
_SHORT_WINDOW = 200_000


class Thread(Builder):
    """The main conversation of a file, or one sub-agent's inside it."""

    def __init__(self, requests: Requests, *, is_subagent: bool) -> None:
        super().__init__()
        self.is_subagent = is_subagent
        self.lines: list[str] = []
        """The uuid of the line that each draft came from."""
        self.prompts_by_parent: defaultdict[str, list[str]] = defaultdict(list)
        self.requested_names: dict[str, str] = {}
        """The name by which each model that answered was asked for."""
        self._requests = requests
        self._usages: dict[str, tuple[object, list[Logged]]] = {}
        self._fills_short_window: set[str] = set()
        self._replies: dict[str, Draft] = {}
        self._command: tuple[Draft, Json] | None = None
        self._absorbed: dict[str, Draft] = {}

    def add(self, line: Json) -> None:
        self.now = moment(line.get("timestamp"))
        attachment = mapping(line.get("attachment"))
        match line.get("type"):
            case "assistant":
                self._assistant(line)
            case "user":
                content = line["message"]["content"]
                if not self.results(anthropic.read_results(content)):
                    self._user(line, content)
            case "attachment" if attachment.get("type") == "queued_command":
                self._user(line, attachment.get("prompt"))
            case "attachment":
                self.attach(attached_parts(line))
            case "queue-operation" if line.get("reason") == "absorbed_mid_turn":
                self._user(line, line.get("content"))
            case "system" if line.get("subtype") == "compact_boundary":
                self._boundary(mapping(line.get("compactMetadata")))
        uuid = string(line.get("uuid")) or (self.lines[-1] if self.lines else "")
        self.lines += [uuid] * (len(self.drafts) - len(self.lines))

    def _assistant(self, line: Json) -> None:
        message, reply_id = line["message"], usage.reply_id_of(line)
        if message.get("model") == "<synthetic>":
            return
        if self._command:
            self._promote(*self._command)
            self._command = None
        reply = self._replies.get(reply_id) or self.reply()
        if reply_id:
            self._replies[reply_id] = reply
        self.extend(reply, anthropic.read_reply(message["content"]))
        self.model = string(message.get("model")) or self.model
        self.requested_names[self.model] = string(line.get("requestedModel")) or self.model
        self._note_usage(line, reply_id or f"draft {reply.serial}", reply)

    def _note_usage(self, line: Json, reply_id: str, reply: Draft) -> None:
        """Every line of a reply repeats its usage, the early ones with the output so far."""
        used = line["message"].get("usage")
        before, logged = self._usages.get(reply_id, (None, []))
        if used == before or (before and _output_of(used) < _output_of(before)):
            return
        at = logged[0].call.at if logged else self.now
        for number, call in enumerate(usage.calls_of(line, at, self._requests.preamble_of(line))):
            if number == len(logged):
                logged.append(self.log.add(call, reply.serial))
            logged[number].call = call
            if call.purpose == "reply" and call.prompt:
                reply.reported_tokens = call.prompt
        self._usages[reply_id] = used, logged

    def _boundary(self, metadata: Json) -> None:
        preserved = dig(metadata, "preservedMessages", "uuids")
        uuids = set(map(string, preserved)) if isinstance(preserved, list) else set()
        drafts = (d for d, uuid in zip(self.drafts, self.lines, strict=True) if uuid in uuids)
        self.compaction("", [draft.message() for draft in drafts if not draft.is_empty])
        size = count(metadata.get("preTokens")) or 0
        if metadata.get("trigger") == "auto" and 0.7 * _SHORT_WINDOW < size <= _SHORT_WINDOW:
            self._fills_short_window.add(self.model)

    def note_windows(self) -> None:
        """A model's long window is optional. Where it compacted by itself shows which it had."""
        calls = (logged.call for logged in self.log.logged)
        longer = {call.model for call in calls if (call.prompt or 0) > _SHORT_WINDOW}
        for logged in self.log.logged:
            if logged.call.model in self._fills_short_window and logged.call.model not in longer:
                logged.call = logged.call._replace(window=_SHORT_WINDOW)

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
                if parent in self.prompts_by_parent:
                    self.log.note_rewind()
                self.prompts_by_parent[parent].append(string(line.get("uuid")))
            return
        # A prompt typed mid-turn may be recorded twice: by the queue and as an attachment.
        other = "attachment" if line["type"] == "queue-operation" else "queue-operation"
        if self._absorbed.pop(f"{other} {draft.text}", None):
            draft.text = ""
        else:
            self._absorbed[f"{line['type']} {draft.text}"] = draft

    def drop_rewound(self, children: dict[str, list[str]]) -> None:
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
        self.abandoned_prompts = sum(d.kind == "prompt" for d, uuid in drafts if uuid in dead)


def _output_of(used: object) -> int:
    return count(dig(used, "output_tokens")) or 0


def _without_markup(text: str) -> str:
    for name in _MARKUP:
        kept, *rest = text.split(f"<{name}>")
        pieces = [piece.partition(f"</{name}>") for piece in rest]
        text = kept + "".join(
            after if closed else f"<{name}>{inner}" for inner, closed, after in pieces
        )
    return text.strip()
