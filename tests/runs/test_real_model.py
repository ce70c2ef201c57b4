"""The main job on a real llama.cpp, through the installed command."""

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
