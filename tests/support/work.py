"""Agent sessions for tests, written as a chain of calls."""

import json
from itertools import count

from hypothesis import strategies as st

from compaction import Message, ToolCall, assistant, tool_result, user
from compaction.context.messages import INJECTED
from tests.support.conversations import FILLER, texts

_ids = count()


def step(name, output="Done.", *, error=False, say="", **arguments):
    call = ToolCall(f"call-{next(_ids)}", name, json.dumps(arguments))
    return [assistant(say, call), tool_result(call, output, is_error=error)]


def bash(command, output="", *, status=0):
    text = f"Exit code {status}\n{output}" if status else output
    return step("Bash", text, error=bool(status), command=command)


def edit(path, output="Updated.", *, error=False):
    return step("Edit", output, error=error, file_path=path, old_string="a", new_string=FILLER * 9)


def read(path, lines=20):
    return step("Read", f"# {path}\n" + f"{FILLER}\n" * lines, file_path=path)


def todos(**statuses):
    items = [{"content": text.replace("_", " "), "status": s} for text, s in statuses.items()]
    return step("TodoWrite", todos=items)


def injected(text):
    return Message("user", text, origin=INJECTED)


RULE = "Never touch the billing tables."


def release():
    """A rule deep in a long request, a push that worked and a publish that did not."""
    return [
        user(f"Prepare release 2.1. {FILLER * 15}. {RULE} {FILLER * 15}. Tell me when it is out."),
        *todos(Bump_the_version="completed", Publish="in_progress", Announce_it="pending"),
        *(message for part in range(12) for message in read(f"/shop/src/part_{part}.py")),
        *edit("/shop/src/version.py"),
        *bash("pytest -q", "FAILED test_old - TypeError: fixed long ago", status=1),
        *edit("/shop/src/version.py"),
        *bash("pytest -q", "12 passed in 1.0s"),
        *bash("git commit -am 'Release 2.1' && git push", "[main 4be1f09] Release 2.1"),
        *bash("npm publish", "npm error 403 Forbidden", status=1),
        *read("/shop/README.md", lines=60),
        assistant("The release is pushed, but publishing was refused."),
    ]


_paths = st.sampled_from(["/shop/a.py", "/shop/b c.py", "docs/数据.md"])
_commands = st.sampled_from(["git push", "pytest", "ls", "rm -r out\ngit commit -m 'A\n\n```'"])
_steps = st.one_of(
    st.builds(read, _paths, st.integers(0, 30)),
    st.builds(edit, _paths, error=st.booleans()),
    st.builds(bash, _commands, texts, status=st.integers(0, 1)),
    st.builds(step, st.just("find"), texts, say=texts, query=texts),
)


@st.composite
def work(draw):
    """Turns of tool calls, each ending in an answer."""
    messages = []
    for _ in range(draw(st.integers(1, 3))):
        messages.append(user(draw(texts)))
        messages += [message for pair in draw(st.lists(_steps, max_size=5)) for message in pair]
        messages.append(assistant(draw(texts)))
    return messages
