from datetime import timedelta
from math import ceil

import pytest

from explorer.common.errors import Invalid
from explorer.transcripts.registry import read_file
from explorer.usage.measurement import measure
from explorer.usage.replay import outlook, replay
from tests.support.usage import OPENING, READ, WRITE, BilledLog


def recorded(log, tmp_path):
    transcript = read_file(log.write(tmp_path / "log.jsonl"))
    return transcript.entries, transcript.calls, measure(transcript.entries, transcript.calls)


def log_with(later_turns):
    log = BilledLog().user("Never push to main.")
    log.use("Bash", "a test went by\n" * 6000, command="pytest").reply("They pass.")
    log.user("word " * 600).reply("Noted.")
    for number in range(later_turns):
        log.turn(f"Step {number}")
    return log


async def test_the_saving_is_the_shorter_prompts_less_the_cache_write(tmp_path):
    log = log_with(40)
    past = await replay(*recorded(log, tmp_path), threshold=40_500)

    [cut] = past.cuts
    removed = log.prompts[cut] - past.sizes[cut]
    assert removed > 20_000
    assert past.sizes == [size - removed * (n >= cut) for n, size in enumerate(log.prompts)]
    really = log.prompts[cut - 1] * READ + (log.prompts[cut] - log.prompts[cut - 1]) * WRITE
    instead = OPENING * READ + (past.sizes[cut] - OPENING) * WRITE
    assert past.usd_saved == pytest.approx(really - instead + 40 * removed * READ, rel=0.001)
    assert past.scorecard.rules.share == 1


async def test_compacting_at_the_very_end_costs_more_than_it_saves(tmp_path):
    log = BilledLog()
    for number in range(30):
        log.turn(f"Request {number}: " + "word " * 600)
    past = await replay(*recorded(log, tmp_path), "recent", log.prompts[-2])

    assert past.usd_saved < 0
    assert "more" in past.text


async def test_a_threshold_that_is_never_reached_changes_nothing(tmp_path):
    log = log_with(2)
    past = await replay(*recorded(log, tmp_path), threshold=10**6)
    assert (past.sizes, past.usd_saved, past.scorecard) == (log.prompts, 0, None)


async def test_the_tools_own_compaction_starts_the_replay_afresh(tmp_path):
    log = log_with(3).compact("They tested.").turn("Go on")
    past = await replay(*recorded(log, tmp_path), threshold=30_000)
    assert past.sizes[-2] < log.prompts[-2]
    assert past.sizes[-1] == log.prompts[-1]


async def test_compacting_now_pays_back_when_the_cheaper_reads_cover_the_write(tmp_path):
    log = log_with(0)
    entries, calls, contents = recorded(log, tmp_path)
    now = await outlook(entries, calls, contents, log.now)
    write = (now.tokens_after - contents.parts(0)["unrecorded"]) * (WRITE - READ)

    assert now.calls == ceil(write / ((now.tokens_before - now.tokens_after) * READ))
    assert "pays back in" in now.text
    assert (await outlook(entries, calls, contents, log.now + timedelta(minutes=6))).is_cold
    unpriced = [call._replace(model="homemade") for call in calls]
    assert (await outlook(entries, unpriced, contents, log.now)).calls is None


async def test_a_strategy_that_needs_a_model_is_refused(tmp_path):
    with pytest.raises(Invalid, match=r"needs no model: .*ledger"):
        await replay(*recorded(log_with(0), tmp_path), "through-line")
