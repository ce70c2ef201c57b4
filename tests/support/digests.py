"""Stored sessions, ready-made Digests, and a script that answers every stage of digesting."""

import io
import json
from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone

from tests.support.fake_protocols import last_text, prompt_text
from tests.support.transcripts import ClaudeLog, tool_use

ANALYSIS = {
    "summary": "The cart total was rounded twice, and was fixed.",
    "topics": ["Cart rounding"],
    "tags": ["Python", "rounding errors"],
    "keyLearnings": ["Round money once, at the end."],
    "solutionType": "bug-fix",
    "success": "yes",
}
PHASES = [
    {"firstBeat": 1, "name": "Find the fault", "summary": "Read the cart."},
    {"firstBeat": 2, "name": "Test it", "summary": "Ran the tests."},
]
FACTS = [
    {"text": "Prices are stored as integer cents.", "beat": 1},
    {"text": "The tests run with pytest from the shop folder.", "beat": 2},
]


def stage_of(body):
    openings = {"What happened in": "analysis", "Divide this": "phases", "List up to": "facts"}
    openings |= {"<conversation>": "summary"}
    if "<sources>" in prompt_text(body):
        return "ask"
    return next((stage for words, stage in openings.items() if words in last_text(body)), "")


def script(**replies):
    """Replies by stage, in place of the usual ones. A function is given the request."""
    usual = {"analysis": ANALYSIS, "phases": {"phases": PHASES}, "facts": {"facts": FACTS}}
    usual |= {"summary": "They worked on the cart.", "ask": "Prices are integer cents [1]."}

    def answer(body):
        reply = (usual | replies).get(stage_of(body))
        reply = reply(body) if callable(reply) else reply
        return json.dumps(reply) if isinstance(reply, dict) else reply

    return answer


def cart_log(session="cart", cwd="/home/ada/shop", **options):
    log = ClaudeLog(session, cwd=cwd, **options).user("The cart total is a cent off")
    log.reply(tool_use("a", file_path=f"{cwd}/cart.py")).result("a", "def total(): ...")
    log.reply("Prices are stored as integer cents, and the total was rounded twice. Fixed.")
    log.turn("How do I run the tests?", "The tests run with pytest from the shop folder.")
    return log.turn("Thanks", "You are welcome.")


def make_digest(name, *, days=60, now=None, project="", **fields):
    # Not at the top: scripts use this module without setting Django up.
    from explorer.digests.models import Digest
    from explorer.explorations.models import SourceSession

    moment = (now or timezone.now()) - timedelta(days=days)
    session = SourceSession.objects.create(
        **dict.fromkeys(["public_id", "key", "title", "fingerprint"], name),
        source="claude-code",
        project=project,
        started_at=moment,
        updated_at=moment,
        entry_count=2,
    )
    return Digest.objects.create(**{"session": session, "fingerprint": name} | fields)


def sessions(*arguments):
    """All that the command printed, or its parsed output under --json."""
    out, err = io.StringIO(), io.StringIO()
    call_command("sessions", *map(str, arguments), stdout=out, stderr=err)
    return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue() + err.getvalue()
