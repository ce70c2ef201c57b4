"""Codex: one conversation, built from the model's items and the events that repeat them."""

from compaction.context.json_values import Json
from compaction.formats import openai_responses
from compaction.formats.fields import content_text, count, dig, mapping, mappings, string
from explorer.transcripts.base.builder import Builder, Draft
from explorer.transcripts.codex.lines import turn_started
from explorer.transcripts.codex.usage import Counts, Tally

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
_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST_HEADING = "## My request for Codex:"


class Rollout(Builder):
    def __init__(self) -> None:
        super().__init__()
        self.is_own = True
        """False while a fork replays its parent: that is context, but not this session's work."""
        self.is_subagent = False
        self.own_calls: set[str] = set()
        self.tally = Tally()
        self._last_said = ""
        self._turns: list[int] = []
        self._last_prompt: tuple[str, Draft] | None = None

    def add(self, kind: str, payload: Json) -> None:
        self.tally.turn = turn_started(kind, payload) or self.tally.turn
        match kind:
            case "session_meta":
                self.tally.turn = string(payload.get("id"))
            case "token_usage_record":
                self._spend(self.tally.of_record(payload), string(payload.get("model")))
            case "response_item":
                self.item(payload)
            case "event_msg":
                self._event(payload)
            case "turn_context":
                self.model = string(payload.get("model")) or self.model
                self.project = self.project or string(payload.get("cwd"))
            case "compacted":
                summary, history = string(payload.get("message")), Rollout()
                for item in mappings(payload.get("replacement_history")):
                    history.item(item)
                kept = [m for m in history.messages() if not (summary and summary in m.text)]
                if self._last_said and summary.endswith(self._last_said):
                    self._take_back_summary()
                self.compaction(summary, kept)

    def item(self, item: Json) -> None:
        for message in openai_responses.read(item):
            if message.role == "assistant":
                self.extend(self.open_reply(), message)
                self._last_said = message.text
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
                self._spend(self.tally.of_event(mapping(event.get("info"))))
            case "thread_name_updated":
                self.title = string(event.get("thread_name"))
            case "thread_rolled_back" if turns := count(event.get("num_turns")):
                undone, self._turns = self._turns[-turns:], self._turns[:-turns]
                if undone:
                    self.log.note_rewind()
                    dropped = self.drafts[undone[0] :]
                    self.abandoned_prompts += sum(draft.kind == "prompt" for draft in dropped)
                    del self.drafts[undone[0] :]
                self._last_prompt = None

    def _prompt(self, form: str, text: str) -> None:
        """A prompt is written in up to three forms, in any order. An event has it as typed."""
        context, text = _apart_from_editor_context(text)
        if self._last_prompt and form not in self._last_prompt[0]:
            forms, draft = self._last_prompt
            if form != "item":  # An event leaves out the images.
                lost = max(draft.text.count("[image]") - text.count("[image]"), 0)
                draft.text = text + "\n[image]" * lost
            self._last_prompt = (f"{forms} {form}", draft)
            return
        if self._last_prompt and self._last_prompt[0] == "item" and form == "item":
            self._demote_unannounced(self._last_prompt[1])
        self._turns.append(len(self.drafts))
        by_person = self.is_own and not self.is_subagent
        self._last_prompt = (form, self.user(text, "prompt" if by_person else "injected"))
        if context:
            self.user(context, "injected")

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

    def _spend(self, used: Counts | None, model: str = "") -> None:
        """Usage comes after the reply that it is for, and may come after the tools' results."""
        reply = next((draft for draft in reversed(self.drafts) if draft.role == "assistant"), None)
        if used and self.is_own:
            self.spend(self.tally.call(used, self.now, model or self.model), reply)
        elif used and reply:
            reply.reported_tokens = used.input_tokens

    def _take_back_summary(self) -> None:
        """The model's summary is first recorded as if it were a reply."""
        if not self.drafts or (reply := self.drafts[-1]).role != "assistant":
            return
        reply.text = reply.text.removesuffix(self._last_said).removesuffix("\n\n")
        if own := [logged for logged in self.log.logged if logged.serial == reply.serial]:
            own[-1].call = own[-1].call._replace(purpose="compaction")
            own[-1].serial = self.next_serial
            reply.reported_tokens = own[-2].call.prompt if len(own) > 1 else None


def _apart_from_editor_context(text: str) -> tuple[str, str]:
    """What an editor put before the prompt, if anything, and what was typed."""
    if text.lstrip().startswith(_EDITOR_CONTEXT):
        context, heading, typed = text.partition(_REQUEST_HEADING)
        if heading and typed.strip():
            return context.strip(), typed.strip()
    return "", text
