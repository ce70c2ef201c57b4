"""Summarise only what is new, and freeze it: a summary is never summarised again."""

import json
from typing import Any

from compaction.context.text import count
from compaction.context.usage import Usage
from compaction.formats.plain_text import transcript
from compaction.job import Job, Plan
from compaction.questions import json_object
from compaction.result import CompactionError, Record, RecordKind
from compaction.strategy import Strategy
from compaction.summaries import (
    Brief,
    fit_window,
    is_agent_work,
    read_in_parts,
    summary_size,
    with_focus,
    words_for,
)

_KINDS: dict[RecordKind, tuple[str, str]] = {
    "facts": ("Facts", "what was established, with names and numbers copied exactly"),
    "preferences": ("Preferences", "how the user wants things done"),
    "open_loops": ("Open loops", "what is still to be done or answered"),
    "mistakes": ("Mistakes", "what went wrong"),
    "skill_candidates": ("Skill candidates", "procedures worth using again"),
}
_JSON_SYNTAX = 64


async def plan(job: Job) -> Plan:
    frozen = [index for index in job.open if job.messages[index].origin == job.origin]
    new = job.without(frozen)
    if not new:
        return Plan(keep=frozen, text="Nothing is new since the last segment.")
    room = job.room - (0 if job.options.budget is None else job.size(frozen))
    if frozen and room <= 0:
        job.notes.append("The frozen segments fill the budget. Another strategy can merge them.")

    size = await fit_window(job, summary_size(job, job.size(new), room))
    brief = Brief(_question(job, size), size + _JSON_SYNTAX, _schema(size))
    replies = await read_in_parts(job, transcript(job.messages[index] for index in new), brief)
    notes = [_parse(job, reply) for reply in replies]

    earlier = "".join(f"{job.messages[index].text}\n" for index in frozen).casefold()
    found = (Record(kind, text) for kind in _KINDS for note in notes for text in _texts(note, kind))
    records = tuple(r for r in dict.fromkeys(found) if f"\n- {r.text.casefold()}\n" not in earlier)
    blocks = [text for note in notes for text in _texts(note, "summary")]
    for kind, (title, _) in _KINDS.items():
        if texts := [record.text for record in records if record.kind == kind]:
            blocks.append("\n- ".join([f"{title}:", *texts]))
    if not blocks:
        raise CompactionError(
            "The summary came back empty. Run it again, or try another model.",
            Usage.total(job.usages),
        )
    text = "\n\n".join(blocks)
    stand_in = f"Notes on {count(len(new), 'earlier message')}:\n\n{text}"
    return Plan(stand_in, frozen, summarised=new, text=text, records=records)


def _question(job: Job, size: int) -> str:
    summary = job.options.instruction.strip() or (
        "what was decided and why, what was tried and failed, and the next step"
        if is_agent_work(job)
        else "what happened, in a few sentences"
    )
    lines = [
        f"Take notes on the conversation above, in at most {words_for(size)} words.",
        "Reply with one JSON object. Leave a list empty if the conversation has nothing for it.",
        f'"summary": {summary}',
        *(f"{json.dumps(kind)}: a list of {meaning}" for kind, (_, meaning) in _KINDS.items()),
    ]
    return with_focus(job, "\n".join(lines) + "\n").strip()


def _schema(size: int) -> dict[str, Any]:
    # The bound keeps a small model from repeating itself until it is cut off.
    records = {"type": "array", "items": {"type": "string"}, "maxItems": max(size // 40, 3)}
    return {
        "type": "object",
        "properties": {"summary": {"type": "string"}, **dict.fromkeys(_KINDS, records)},
        "required": ["summary", *_KINDS],
        "additionalProperties": False,
    }


def _parse(job: Job, reply: str) -> dict[str, Any]:
    note = json_object(reply)
    if note is None or note.keys().isdisjoint(["summary", *_KINDS]):
        job.notes.append("A reply was not the JSON asked for, so it stands whole, with no records.")
        return {"summary": reply}
    return note


def _texts(note: dict[str, Any], key: str) -> list[str]:
    """Where no schema is enforced, a list may come as one text and a text as an object."""
    value = note.get(key)
    items = value if isinstance(value, list) else [value]
    texts = (i if isinstance(i, str) else json.dumps(i, ensure_ascii=False) for i in items if i)
    return [" ".join(text.split()) for text in texts if text.strip()]


STRATEGY = Strategy(
    "learnings",
    "Learnings",
    "Summarises only what is new, leaves earlier segments frozen, and gathers typed records.",
    plan,
    uses_model=True,
)
