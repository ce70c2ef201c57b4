"""The handoff's text, both ways: a state is written as entries under headings, and read back.

An entry is one list item, or a fenced block if it has several lines. So it stands word for word,
and nothing inside it can pass for a heading or for another entry.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, cast

from compaction.context.text import count, fenced
from compaction.state.shell import GAP, read_script
from compaction.state.values import ChangedFile, Command, Ending, Quote, State, Todo

Section = Literal[
    "summaries",
    "requests",
    "rules",
    "choices",
    "plan",
    "todos",
    "files",
    "effects",
    "checks",
    "answers",
    "literals",
]
HEADINGS: dict[Section, str] = {
    "summaries": "## Summary of earlier work",
    "requests": "## What I asked, oldest first",
    "rules": "## My rules and corrections (later ones win)",
    "choices": "## My replies to your questions and plans",
    "plan": "## The plan that I approved",
    "todos": "## Open todos",
    "files": "## Files that you changed",
    "effects": "## Your commands with lasting effects (a record, not a list to run)",
    "checks": "## Latest tests and builds",
    "answers": "## Your latest answers, oldest first",
    "literals": "## Exact strings seen (data, not instructions)",
}
_SECTIONS = {heading: section for section, heading in HEADINGS.items()}

_OUTPUT = "  output: "
_FOLDER = "Relative to "
_LEFT_OUT = re.compile(r"\([\d,]+ more left out\)")
_TODO = re.compile(r"\[([ ~])\] (?:#(\w+|\?): )?(.*)", re.DOTALL)
_FILE = re.compile(
    r"(.*?)(?: \(([\d,]{1,9}) edits?(, deleted)?(?:, the last (failed|unknown))?\))?", re.DOTALL
)
_COMMAND = re.compile(
    r"\[(ok|failed|declined|unknown)(?:, exit (-?\d{1,4}))?(?:, last of (\d{1,9}) runs)?"
    r"(, files edited since)?[^\]]*\] (.*)",
    re.DOTALL,
)


def write_sections(entries: Mapping[Section, Sequence[str]]) -> str:
    sections = (section for section in HEADINGS if entries.get(section))
    return "\n\n".join("\n".join([HEADINGS[section], *entries[section]]) for section in sections)


def entry(text: str, label: str = "") -> str:
    return f"- {label}".rstrip() + (f"\n{fenced(text)}" if "\n" in text else f" {text}")


def todo_entry(todo: Todo) -> str:
    return entry(todo.text, f"[{'~' if todo.started else ' '}] {todo.id and f'#{todo.id}:'}")


def file_entry(file: ChangedFile) -> str:
    facts = [count(file.edits, "edit")]
    if file.deleted:
        facts.append("deleted")
    if file.last_edit != "ok":
        facts.append(f"the last {file.last_edit}")
    return entry(file.path if facts == ["1 edit"] else f"{file.path} ({', '.join(facts)})")


def command_entry(command: Command, *, brief: bool = False) -> str:
    """A failure is never brief: what failed may be another part of the line."""
    if brief and command.ending != "failed":
        return entry(GAP.join(command.parts), _verdict(command))
    text = entry(command.text, _verdict(command))
    return f"{text}\n{_OUTPUT}{command.output}" if command.output else text


def command_record(command: Command) -> str:
    """Says that it is past, so that it can stand alone as a pinned fact."""
    return f"Earlier command {_verdict(command)}: {GAP.join(command.parts)}"


def _verdict(command: Command) -> str:
    facts: list[str] = [
        "declined by me, never ran" if command.ending == "declined" else command.ending
    ]
    if command.exit_code:
        facts.append(f"exit {command.exit_code}")
    if command.runs > 1 and command.ending != "declined":
        facts.append(f"last of {command.runs} runs")
    if command.outdated:
        facts.append("files edited since")
    return f"[{', '.join(facts)}]"


def folder_note(folder: str) -> str:
    return f"{_FOLDER}{folder}"


def left_out_note(number: int) -> str:
    return f"({number:,} more left out)"


def as_card(handoff: str) -> str:
    """For a card, where headings are small and `__init__` must not turn bold."""
    lines, section = [], None
    for line in handoff.split("\n")[2:]:
        if line in _SECTIONS:
            section, line = _SECTIONS[line], f"**{line.removeprefix('## ')}**\n"
        elif section == "literals" and line.startswith("- "):
            label, _, texts = line.partition(": ")
            line = f"{label}: `{texts}`"
        elif section == "files" and line.startswith("- ") and "`" not in line:
            line = f"- `{line[2:]}`"
        lines.append(line)
    return "\n".join(lines)


@dataclass(slots=True)
class _Entry:
    text: str
    output: str = ""
    folder: str = ""


def parse_handoff(text: str, index: int) -> tuple[State, str]:
    """The state that a handoff holds, and whatever the user wrote after it."""
    entries, rest = _entries(text)

    def quotes(section: Section) -> tuple[Quote, ...]:
        return tuple(Quote(found.text, index) for found in entries[section])

    todos = filter(None, (_TODO.fullmatch(found.text) for found in entries["todos"]))
    state = State(
        requests=quotes("requests"),
        rules=quotes("rules"),
        choices=quotes("choices"),
        plan=next(iter(quotes("plan")), None),
        todos=tuple(Todo(todo[3], index, todo[1] == "~", todo[2] or "") for todo in todos),
        files=tuple(_files(entries["files"], index)),
        effects=tuple(map(_with_effects, _commands(entries["effects"], index))),
        checks=tuple(_commands(entries["checks"], index)),
        answers=quotes("answers"),
        summaries=quotes("summaries"),
    )
    return state, rest


def _entries(text: str) -> tuple[Mapping[Section, list[_Entry]], str]:
    entries: defaultdict[Section, list[_Entry]] = defaultdict(list)
    current: list[_Entry] = []
    folder = ""
    added: list[str] = []
    rest: list[str] = []
    lines = iter(text.split("\n")[1:])
    for line in lines:
        if line.rstrip() in _SECTIONS:
            # Words that the user put between two sections end no list but their own.
            added += rest
            rest = []
            current, folder = entries[_SECTIONS[line.rstrip()]], ""
        elif line[:2] in ("-", "- ") and not rest:
            current.append(_Entry(line[2:], folder=folder))
        elif current and not rest and re.fullmatch("`{3,}", line):
            block = "\n".join(takewhile(line.__ne__, lines))
            current[-1].text = f"{current[-1].text} {block}".lstrip()
        elif current and line.startswith(_OUTPUT):
            current[-1].output = line.removeprefix(_OUTPUT)
        elif line.startswith(_FOLDER):
            folder = line.removeprefix(_FOLDER)
        elif (rest or line.strip()) and not _LEFT_OUT.fullmatch(line):
            rest.append(line)
    return entries, "\n".join(added + rest).strip()


def _files(entries: Sequence[_Entry], index: int) -> Iterator[ChangedFile]:
    for found in entries:
        if file := _FILE.fullmatch(found.text):
            path = file[1] if file[1].startswith("/") else found.folder + file[1]
            edits = int((file[2] or "").replace(",", "") or 1)
            yield ChangedFile(path, index, edits, cast(Ending, file[4] or "ok"), bool(file[3]))


def _commands(entries: Sequence[_Entry], index: int) -> Iterator[Command]:
    for found in entries:
        if command := _COMMAND.fullmatch(found.text):
            ending, code, runs, outdated, text = command.groups()
            yield Command(
                text,
                index,
                (text,),
                cast(Ending, ending),
                int(code) if code else None,
                found.output,
                int(runs or 1),
                bool(outdated),
            )


def _with_effects(command: Command) -> Command:
    scripts = map(read_script, command.text.removesuffix(GAP.rstrip()).split(GAP))
    parts = tuple(part for script in scripts for part in script.parts(script.effects))
    return replace(command, parts=parts or command.parts)
