"""The open todos, as the planning tools' calls leave them."""

import re
from collections.abc import Iterable
from dataclasses import replace

from compaction.state.actions import Action, first_text
from compaction.state.tool_names import TODO_LIST_KEYS, TODO_TEXT_KEYS
from compaction.state.values import Todo

_CLOSED = ("completed", "done", "cancelled", "deleted")
_TASK_ID = re.compile(r"Task #(\w+)")


class TodoList:
    def __init__(self) -> None:
        self.open: list[Todo] = []

    def carry(self, todos: Iterable[Todo]) -> None:
        known = {todo.text for todo in self.open}
        self.open += [todo for todo in todos if todo.text not in known]

    def apply(self, action: Action) -> None:
        if action.kind == "todos":
            self._rewrite(action)
        elif action.kind == "new task" and (text := first_text(action.input, TODO_TEXT_KEYS)):
            named = _TASK_ID.match(action.text)
            self._add(Todo(text, action.index, id=named[1] if named else "?"))
        elif action.kind == "task update":
            task = first_text(action.input, ("taskId", "id"))
            self._update(task, first_text(action.input, ("subject",)), action.input.get("status"))

    def _rewrite(self, action: Action) -> None:
        lists = (action.input.get(key) for key in TODO_LIST_KEYS)
        items = next((value for value in lists if isinstance(value, list)), None)
        if items is None:
            return
        if not action.input.get("merge"):
            self.open = [todo for todo in self.open if todo.id]
        for item in (item for item in items if isinstance(item, dict)):
            text, status = first_text(item, TODO_TEXT_KEYS), item.get("status")
            self.open = [todo for todo in self.open if todo.text != text]
            if text and status not in _CLOSED:
                self.open.append(Todo(text, action.index, status == "in_progress"))

    def _add(self, new: Todo) -> None:
        # A resumed session numbers its tasks from 1 again, and the older task is still to do.
        others = (todo for todo in self.open if todo.text != new.text)
        self.open = [replace(todo, id="?") if todo.id == new.id else todo for todo in others]
        self.open.append(new)

    def _update(self, task: str, text: str, status: object) -> None:
        for position, todo in enumerate(self.open):
            if task and todo.id == task:
                started = status == "in_progress" if status else todo.started
                updated = replace(todo, text=text or todo.text, started=started)
                self.open[position : position + 1] = [] if status in _CLOSED else [updated]
                return
