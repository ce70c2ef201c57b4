"""A session worth resuming, and our command as a process with no coding tool on its PATH."""

import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

from tests.support.server import COMMAND
from tests.support.transcripts import ClaudeLog, tool_use

RULE = "Never touch the vendor folder."
FIRST_REQUEST = f"Fix the checkout total. {RULE}"
NEEDLE = "the warehouse in Tromsø rounds half cents upward"
LAST_ANSWER = "The total is right now, and only the tax line is left to do."

_NOT_INHERITED = ("DJANGO_SETTINGS_MODULE", "PYTHONDONTWRITEBYTECODE")


def bulk(number):
    lines = [f"filler {'lorem ipsum dolor sit amet ' * 2}" for _ in range(120)]
    lines[60] = NEEDLE if number == 1 else "nothing of note"
    return f"Listing {number}\n" + "\n".join(lines)


def long_log(project, **options):
    """A Claude Code session with an early rule, bulky results and a last answer."""
    log = ClaudeLog(cwd=str(project), **options).user(FIRST_REQUEST)
    for number in range(1, 9):
        log.reply(tool_use(f"toolu_{number}", "Bash", command=f"cat listing{number}"))
        log.result(f"toolu_{number}", bulk(number))
    log.reply("I have read them.").user("Good, carry on.")
    log.reply(tool_use("toolu_edit", "Edit", file_path="shop/total.py", old_string="a"))
    return log.result("toolu_edit", "Edited.").reply(LAST_ANSWER)


def in_store(log, project):
    """Writes it where Claude Code would for this project."""
    folder = re.sub("[^A-Za-z0-9]", "-", str(project))
    return log.write(Path.home() / ".claude" / "projects" / folder / f"{log.session}.jsonl")


def ours(*arguments, cwd, env=None, check=True, **options):
    """Runs in the test's scratch HOME."""
    kept = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        cwd=cwd,
        env={**kept, "PATH": str(Path.home() / "bin"), **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )
    assert done.returncode == 0 or not check, done.stderr
    return done


def sent(request):
    """All the text of a request, with JSON's escapes for other scripts undone."""
    return json.dumps(request, ensure_ascii=False)


def record_session(tool):
    """Has a real tool work through bulky listings, and returns the file that it wrote."""
    for number in (1, 2, 3):
        (tool.project / f"listing{number}").write_text(bulk(number), encoding="utf-8")
        call = tool.shell(f"cat listing{number}")
        tool.provider.queue(replace(call, reasoning="I should read it."))
    tool.provider.queue(LAST_ANSWER)
    assert NEEDLE in sent(tool.ask(FIRST_REQUEST))
    return tool.sessions()[-1]
