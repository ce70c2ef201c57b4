"""Short ways to ask a model in the providers' tests."""

import asyncio
import json

import pytest

from compaction.context.messages import system, user
from compaction.context.model import ModelError, Request, ToolSpec, complete
from explorer.providers import open_model
from tests.support.fake_provider import Answer

KEY = "sk-test-0123456789abcdef"
QUESTION = (system("Be brief."), user("What is six times seven?"))
TOOLS = (
    ToolSpec(
        "calculator",
        "Evaluate an expression.",
        {"type": "object", "properties": {"expression": {"type": "string"}}},
    ),
)


async def ask(model, messages=QUESTION, events=None, **options):
    model = open_model(model) if isinstance(model, str) else model
    on_event = None if events is None else events.append
    return await complete(model, Request(tuple(messages), **options), on_event)


async def failure_of(model, *arguments, **options):
    with pytest.raises(ModelError) as raised:
        await ask(model, *arguments, **options)
    return raised.value


def texts(events, kind):
    return [event.text for event in events if isinstance(event, kind)]


def sse(*values):
    """An answer made of exactly these events."""
    lines = (v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values)
    return Answer(raw=[f"data: {line}\n\n".encode() for line in lines])


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


async def eventually(condition, seconds=10):
    async with asyncio.timeout(seconds):
        while not condition():  # noqa: ASYNC110 - another thread or process changes it.
            await asyncio.sleep(0.005)
