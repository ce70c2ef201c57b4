"""The main job on a real llama.cpp, through the installed command."""

import subprocess
import sys

import pytest

from tests.support.real_models import SMALL_MODEL
from tests.support.runs import ApiRun
from tests.support.server import Server

ROOMS = ("kitchen", "hall", "study", "attic", "bathroom", "bedroom", "nursery", "cellar", "porch")
NOTES = " ".join(
    f"The {room} has {number + 2} windows, a radiator of {600 + 50 * number} watts, "
    "and walls that were insulated a few years ago by the last owner."
    for number, room in enumerate(ROOMS)
)


@pytest.mark.model
def test_every_annotation_is_served_from_the_cache_and_the_run_continues(tmp_path):
    with Server(tmp_path, {"CONTEXT_EXPLORER_MODEL": SMALL_MODEL}) as server:
        server.client.timeout = 600
        run = ApiRun(server, systemPrompt="Answer in one short sentence.")
        [turn] = run.ask(f"{NOTES} In one word, which room did I name first?")[-1]["run"]["turns"]
        assert turn["answerPromptTokens"] >= 300
        assert turn["contextTokensAfter"] == pytest.approx(
            turn["answerPromptTokens"] + turn["answerCompletionTokens"], rel=0.1
        )
        annotations = [result for result in turn["fanout"] if result["kind"] == "annotation"]
        shares = [result["cachedTokens"] / result["promptTokens"] for result in annotations]
        assert len(shares) == 4
        assert min(shares) >= 0.75
        assert not turn["fanout"][4]["sharedPrefix"]

        assert run.post("continue-from", turnIndex=0, probeId="truncate").is_success
        run.ask_until("Say hello.", "answer")
        assert run.post("stop").json()["turns"][1]["answerPromptTokens"] < 150


def engines():
    """The id of every embedded engine's process, with its parent's."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
    rows = (line.split() for line in listing.splitlines())
    return {int(row[0]): int(row[1]) for row in rows if "explorer.providers.local.child" in row}


@pytest.mark.model
@pytest.mark.skipif(sys.platform == "win32", reason="It has no ps.")
def test_ctrl_c_mid_answer_leaves_no_engine_behind(tmp_path):
    with Server(tmp_path, {"CONTEXT_EXPLORER_MODEL": SMALL_MODEL}) as server:
        server.client.timeout = 600
        ApiRun(server).ask_until("Tell a long story about a fox.", "delta")
        [engine] = [pid for pid, parent in engines().items() if parent == server.process.pid]
        assert server.interrupt() == 0
        assert engine not in engines()
        assert "Traceback" not in server.output
