"""Made-up conversations of a chosen size, no two alike, so that none is in any cache."""

import random
import secrets

from compaction.context.messages import Message, system, user
from compaction.context.sizes import estimate_text

QUESTION = "In one sentence, what should we deal with first?"
FOLLOW_UP = "And what comes second?"

_THINGS = (
    "boiler", "roof", "loading dock", "cold room", "east stairwell", "alarm panel", "lift",
    "main gate", "water tank", "server rack", "kitchen", "generator", "car park", "skylight",
)  # fmt: skip
_STATES = (
    "passed its inspection", "needs a new part", "was repaired", "is still waiting for a quote",
    "failed again overnight", "was cleaned and tested", "is due for replacement",
)  # fmt: skip
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_DETAILS = (
    "The supplier quoted {n} euros and can come on {day}.",
    "We logged it as ticket {n} and will look again on {day}.",
    "The work should take about {n} minutes once the site is clear.",
    "Nobody has confirmed the visit that was planned for {day}.",
)


def instructions() -> Message:
    """A system prompt that begins with a random mark, so that no cache matches it."""
    return system(f"{secrets.token_hex(4)}. You help to look after a building. Answer briefly.")


def log_and_question(estimated_tokens: int) -> str:
    pick = random.Random()
    text = f"Here is maintenance log {secrets.token_hex(4)}.\n"
    room = estimated_tokens - estimate_text(text + QUESTION)
    while room > 0:
        detail = pick.choice(_DETAILS).format(n=pick.randrange(20, 900), day=pick.choice(_DAYS))
        entry = f"\nThe {pick.choice(_THINGS)} {pick.choice(_STATES)}. {detail}"
        text, room = text + entry, room - estimate_text(entry)
    return f"{text}\n\n{QUESTION}"


def opening(estimated_tokens: int) -> tuple[Message, Message]:
    return instructions(), user(log_and_question(estimated_tokens))
