"""Reading the state from messages, a handoff among them included."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from compaction import pins
from compaction.context.bridges import bridge, is_bridge
from compaction.context.messages import INJECTED, Message
from compaction.context.stand_ins import is_handoff, is_stand_in
from compaction.context.validity import REPAIR
from compaction.literals.loss import stands_in
from compaction.state.actions import Action, actions_in, first_text
from compaction.state.files import FileList
from compaction.state.handoff import parse_handoff
from compaction.state.presence import Presence
from compaction.state.rules import rules_in
from compaction.state.shell import GAP, Check, Script, Span, read_script
from compaction.state.todos import TodoList
from compaction.state.values import ChangedFile, Command, Quote, State

_OLD_LEDGER = "What I asked earlier, oldest first:\n"
"""How the ledger began before it was a handoff. Stored Runs hold such messages."""
_SUMMARY_WRAPPING = re.compile(
    r"^(?:This session is being continued from|Another language model started to solve"
    r"|If you need specific details from before compaction|(?:Please c|C)ontinue the conversation"
    r" from where|Summary of our conversation so far:|\[[\d,]+ earlier messages? removed\.).*",
    re.MULTILINE,
)
_MISTYPED_COMMAND = re.compile(r"/[\w:-]*")
_NO_REPLY = "The user wants to clarify these questions."
"""Claude Code's own words, where the user's would stand."""
_PROPOSED_PLAN = re.compile(r"<proposed_plan>(.+)</proposed_plan>", re.DOTALL)
_ANSWERED = re.compile(r'"((?:(?!"=").){1,400})"="((?:(?!"=").){0,2000}?)"(?=[,. ]|$)')


def read_state(messages: Sequence[Message], among: Iterable[int] | None = None) -> State:
    """The state of the work in all the messages, or in those at these indexes."""
    indexes = range(len(messages)) if among is None else list(among)
    actions: defaultdict[int, list[Action]] = defaultdict(list)
    for action in actions_in(messages, indexes):
        actions[action.index].append(action)
    reader = _Reader()
    for index in indexes:
        message = messages[index]
        if not _is_filler(message, messages[index - 1]):
            reader.hear(message, index)
        for action in actions.get(index, ()):
            reader.watch(action)
    return reader.state()


def _is_filler(message: Message, before: Message) -> bool:
    if is_bridge(message):
        return True
    after_ours = is_stand_in(before) or before.text.startswith(pins.HEADING)
    return after_ours and message.text == bridge(before, "").text


class _Reader:
    def __init__(self) -> None:
        self.requests: dict[str, Quote] = {}
        self.rules: dict[str, Quote] = {}
        self.choices: dict[str, Quote] = {}
        self.plan: Quote | None = None
        self.todos = TodoList()
        self.files = FileList()
        self.effects: dict[object, Command] = {}
        self.checks: list[tuple[list[Check], Command, Action | None]] = []
        self.answers: list[Quote] = []
        self.summaries: list[Quote] = []
        self._answered = False
        self._waiting = ""
        """The last request, while nothing has been said or done about it."""
        self._last_edit = -1

    def state(self) -> State:
        checks = (
            replace(
                command,
                output=action.telling_lines if action else command.output,
                outdated=command.outdated or command.index < self._last_edit,
            )
            for _, command, action in self.checks
        )
        return State(
            tuple(self.requests.values()),
            tuple(self.rules.values()),
            tuple(self.choices.values()),
            self.plan,
            tuple(self.todos.open),
            tuple(self.files.changed.values()),
            tuple(self.effects.values()),
            tuple(checks),
            tuple(self.answers),
            tuple(self.summaries),
        )

    def hear(self, message: Message, index: int) -> None:
        text = message.text.strip()
        if not text:
            return
        if message.role == "assistant":
            if self._answered:
                self.answers.pop()
            self.answers.append(Quote(text, index))
            self._answered, self._waiting = True, ""
        elif message.role != "user" or message.origin in (INJECTED, REPAIR):
            return
        elif is_handoff(message):
            carried, rest = parse_handoff(text, index)
            self._carry(carried)
            if rest:
                self._request(rest, index)
        elif text.startswith(pins.HEADING):
            self._add_rules([] if message.pinned else text.split("\n- ")[1:], index)
        elif message.origin and text.startswith(_OLD_LEDGER):
            for request in text.partition("\n\n")[0].split("\n- ")[1:]:
                self._request(request, index)
        elif not is_stand_in(message):
            self._request(text, index)
        elif summary := _SUMMARY_WRAPPING.sub("", text).strip():
            self.summaries.append(Quote(summary, index))

    def watch(self, action: Action) -> None:
        self._waiting = ""
        if action.kind in ("ask", "plan", "edit"):
            self._reply_of_user(action)
        if action.kind in ("todos", "new task", "task update") and action.ending != "failed":
            self.todos.apply(action)
        for path, deleted in action.changes.items():
            if action.ending != "declined":
                self.files.change(ChangedFile(path, action.index, 1, action.ending, deleted))
            if action.ending == "ok":
                self._last_edit = action.index
        script = action.script
        if script and script.effects:
            command = _command(action, script, script.effects)
            self._effect(replace(command, output=action.telling_lines))
            if action.ending == "ok":
                self.files.remove(script.removed, script.folder)
        elif script and script.checks and action.ending != "declined":
            command = _command(action, script, [span for span, _ in script.checks])
            self._check([check for _, check in script.checks], command, action)
        if script and script.effects and script.checks and action.ending == "ok":
            self._settle([check for _, check in script.checks])

    def _request(self, text: str, index: int) -> None:
        approves = self._answered and text.startswith("Implement the plan")
        if approves and (proposed := _PROPOSED_PLAN.search(self.answers[-1].text)):
            self.plan = Quote(proposed[1].strip(), self.answers[-1].index)
        is_retyped = self._waiting and stands_in(self._waiting, text[: len(self._waiting) + 1])
        if is_retyped or _MISTYPED_COMMAND.fullmatch(self._waiting):
            self.requests.popitem()
        self._add_request(Quote(text, index))
        self._add_rules(self._own(rules_in(text), text), index)
        self._answered, self._waiting = False, text

    def _own(self, rules: Sequence[str], request: str) -> Sequence[str]:
        """Without what the user pasted from the latest answers, to point at it."""
        if not rules or "\n" not in request:
            return rules
        said = Presence("\n".join(answer.text for answer in self.answers[-3:]).replace("`", ""))
        return [rule for rule in rules if not said.words(rule.replace("`", ""))]

    def _add_request(self, request: Quote) -> None:
        """A repeat, such as "go on", is listed where it was last said. The goal stays first."""
        key = request.text if self.requests else ""
        self.requests.pop(key, None)
        self.requests[key] = request

    def _add_rules(self, rules: Iterable[str], index: int) -> None:
        for rule in rules:
            # Said again, it moves to the end: of two rules that conflict, the later one holds.
            self.rules.pop(rule.casefold(), None)
            self.rules[rule.casefold()] = Quote(rule, index)

    def _reply_of_user(self, action: Action) -> None:
        """Only from tools whose results hold nothing that a file or a page could have written."""
        replies = []
        if action.ending == "declined":
            feedback = action.text.partition("the user said:")[2].partition("\n\nNote: ")[0]
            replies = [] if _NO_REPLY in feedback else [feedback.strip()]
        elif action.kind == "ask" and action.ending == "ok":
            replies = [
                f"{question} → {answer}" for question, answer in _ANSWERED.findall(action.text)
            ]
        elif action.kind == "plan" and action.ending == "ok":
            approved = action.text.partition("## Approved Plan")[2].partition("\n")[2].strip()
            if plan := approved or first_text(action.input, ("plan",)):
                self.plan = Quote(plan, action.index)
        for reply in filter(None, replies):
            self.choices[reply] = Quote(reply, action.result_index or action.index)

    def _effect(self, command: Command) -> None:
        """A run replaces one of the same line, or a failed one of the same parts in that folder."""
        attempt = (read_script(command.text).folder, command.parts)
        keys: list[object] = [command.text, attempt]
        if command.ending == "declined":  # It neither counts as a run nor hides one.
            keys = [("declined", command.text)]
        earlier = sum(self.effects.pop(key).runs for key in keys if key in self.effects)
        key = attempt if command.ending == "failed" else keys[0]
        self.effects[key] = replace(command, runs=command.runs + earlier)

    def _check(self, checks: list[Check], command: Command, action: Action | None) -> None:
        self._settle(checks, keep_failures=command.ending == "unknown")
        self.checks.append((checks, command, action))

    def _settle(self, checks: Sequence[Check], *, keep_failures: bool = False) -> None:
        purposes = {check.purpose for check in checks}
        self.checks = [
            (earlier, command, action)
            for earlier, command, action in self.checks
            if not any(
                not keep_failures and any(check.settles(old) for check in checks)
                if command.ending == "failed"
                else old.purpose in purposes
                for old in earlier
            )
        ]

    def _carry(self, earlier: State) -> None:
        for request in earlier.requests:
            self._add_request(request)
        self.rules |= {rule.text.casefold(): rule for rule in earlier.rules}
        self.choices |= {choice.text: choice for choice in earlier.choices}
        self.plan = earlier.plan or self.plan
        self.todos.carry(earlier.todos)
        for file in earlier.files:
            self.files.change(file)
        for command in earlier.effects:
            self._effect(command)
        known = {command.text for _, command, _ in self.checks}
        for command in (command for command in earlier.checks if command.text not in known):
            scripts = map(read_script, command.text.split(GAP))
            self.checks.append(([c for s in scripts for _, c in s.checks], command, None))
        self.answers += earlier.answers
        self.summaries += earlier.summaries
        self._answered, self._waiting = False, ""


def _command(action: Action, script: Script, spans: Sequence[Span]) -> Command:
    # The checks beside an effect are shown too, since the ending may be theirs.
    text = script.abridged([*script.effects, *(span for span, _ in script.checks)])
    parts = script.parts(spans)
    return Command(text, action.index, parts, action.ending, action.exit_code or None)
