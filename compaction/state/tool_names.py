"""What each coding tool calls its tools and their arguments."""

from typing import Literal

Kind = Literal["edit", "read", "run", "poll", "todos", "new task", "task update", "plan", "ask"]
"""`poll` fetches more output of a running command; `todos` rewrites the whole list."""

_NAMES: dict[str, dict[Kind, str]] = {
    "Claude Code": {
        "edit": "Edit MultiEdit Write NotebookEdit",
        "read": "Read NotebookRead",
        "run": "Bash PowerShell",
        "poll": "BashOutput TaskOutput",
        "todos": "TodoWrite",
        "new task": "TaskCreate",
        "task update": "TaskUpdate",
        "plan": "ExitPlanMode exit_plan_mode",
        "ask": "AskUserQuestion",
    },
    "Codex": {
        "edit": "apply_patch",
        "run": "exec_command shell shell_command local_shell container.exec",
        "poll": "write_stdin",
        "todos": "update_plan",
        "ask": "request_user_input",
    },
    "pi": {"edit": "edit write", "read": "read", "run": "bash"},
    "Gemini CLI": {
        "edit": "replace write_file",
        "read": "read_file",
        "run": "run_shell_command",
        "todos": "write_todos",
    },
    "OpenCode": {
        "edit": "edit multiedit write patch",
        "read": "read",
        "run": "bash",
        "todos": "todowrite",
    },
    "Cursor": {
        "edit": "edit_file edit_file_v2 search_replace StrReplace write delete_file Delete",
        "read": "read_file read_file_v2 ReadFile",
        "run": "run_terminal_cmd run_terminal_command_v2 Shell",
        "todos": "todo_write",
    },
}
_KINDS = {
    name.lower(): kind
    for kinds in _NAMES.values()
    for kind, names in kinds.items()
    for name in names.split()
}

PATH_KEYS = ("file_path", "path", "filePath", "notebook_path", "target_file", "absolute_path")
COMMAND_KEYS = ("command", "cmd")
PROCESS_KEYS = ("session_id", "bash_id", "task_id")
TODO_LIST_KEYS = ("todos", "plan")
TODO_TEXT_KEYS = ("content", "step", "subject", "description")
SUBJECT_KEYS = (*PATH_KEYS, "url", "pattern", "query", "description")
"""What says best, for any tool, what a call was about."""


def kind_of(tool_name: str) -> Kind | None:
    return _KINDS.get(tool_name.lower())
