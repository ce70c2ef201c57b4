"""Small transcripts in each tool's format, written where the tool would put them."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

LOCATION_VARIABLES = (
    "APPDATA",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "HABITAT_SESSIONS_DIR",
    "HABITAT_WORK_DIR",
    "OPENCODE_DB",
    "PI_CODING_AGENT_DIR",
    "PI_CODING_AGENT_SESSION_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
)
SESSION = "11111111-2222-4333-8444-555555555555"


def write_lines(path, records):
    """A record that is a string is written as it is."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (r if isinstance(r, str) else json.dumps(r, ensure_ascii=False) for r in records)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return path


def write_database(path, script, **rows_by_table):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(script)
        for table, rows in rows_by_table.items():
            insert_rows(database, table, rows)
    return path


def insert_rows(database, table, rows):
    for row in rows:
        cells = [json.dumps(cell) if isinstance(cell, dict | list) else cell for cell in row]
        database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", cells)


class ClaudeLog:
    """A Claude Code session, in which each line follows the last unless `parentUuid` says."""

    def __init__(self, session=SESSION, *, cwd="/home/ada/shop", at=None, branch="main"):
        self.session = session
        self.lines = []
        self.last = None
        self._serial = count(1)
        timestamp = (at or datetime.now(UTC)).isoformat()
        self._common = {"cwd": cwd, "gitBranch": branch, "timestamp": timestamp}

    def line(self, type, **fields):
        uuid = f"{next(self._serial):08}-{self.session}"
        links = {"uuid": uuid, "parentUuid": self.last, "sessionId": self.session}
        self.lines.append({"type": type, **links, **self._common, **fields})
        self.last = uuid
        return self

    def user(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def reply(self, *blocks, id=None, tokens=10, **fields):
        message = {
            "id": id or f"msg-{len(self.lines)}-{self.session}",
            "role": "assistant",
            "model": "claude-test",
            "content": [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks],
            "usage": {"input_tokens": 3, "cache_read_input_tokens": 900, "output_tokens": tokens},
        }
        return self.line("assistant", message=message, **fields)

    def result(self, call_id, text, *, is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": text}
        return self.user([block | {"is_error": is_error}], **fields)

    def turn(self, prompt, answer="Done."):
        return self.user(prompt).reply(answer)

    def compact(self, summary):
        self.line(
            "system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=self.last
        )
        return self.user(summary, isCompactSummary=True)

    def write(self, path=None):
        default = Path.home() / ".claude" / "projects" / "-lossy-name" / f"{self.session}.jsonl"
        return write_lines(path or default, self.lines)


def tool_use(call_id, name="Read", **input):
    return {"type": "tool_use", "id": call_id, "name": name, "input": input}


class CodexLog:
    def __init__(self, session=SESSION, **meta):
        self.session = session
        self.lines = []
        self.line("session_meta", **{"id": session, "cwd": "/srv/api", "source": "cli"} | meta)

    def line(self, kind, /, **payload):
        self.lines.append(
            {"timestamp": datetime.now(UTC).isoformat(), "type": kind, "payload": payload}
        )
        return self

    def event(self, type, **payload):
        return self.line("event_msg", type=type, **payload)

    def item(self, type, **payload):
        return self.line("response_item", type=type, **payload)

    def message(self, role, text):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def turn(self, prompt, answer="Done.", turn_id="turn"):
        self.event("task_started", turn_id=turn_id).line("turn_context", turn_id=turn_id)
        self.message("user", prompt).event("user_message", message=prompt)
        return self.event("agent_message", message=answer).message("assistant", answer)

    def usage(self, output_so_far):
        info = {"total_token_usage": {"output_tokens": output_so_far}}
        return self.event("token_count", info=info)

    def write(self, path=None):
        day = Path.home() / ".codex" / "sessions" / "2026" / "01" / "02"
        name = f"rollout-2026-01-02T03-04-05-{self.session}.jsonl"
        return write_lines(path or day / name, self.lines)


def pi_message(id, parent, role, content, **message):
    body = {"role": role, "content": content, **message}
    return {"type": "message", "id": id, "parentId": parent, "message": body}


def gemini_message(id, type, content, **fields):
    return {"id": id, "type": type, "content": content, **fields}


def said(transcript, kind="prompt"):
    return [entry.message.text for entry in transcript.entries if entry.kind == kind]
