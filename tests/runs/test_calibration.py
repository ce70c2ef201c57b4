import pytest

from compaction import Usage
from explorer.runs.store import runs
from tests.support.histories import new_run, take_turn

pytestmark = pytest.mark.django_db


def test_a_first_answer_on_a_cached_system_prompt_is_not_taken_for_cold():
    rates = []
    for milliseconds in (6000, 200):
        run_id = new_run(probes=())
        take_turn(run_id, usage=Usage(prompt=600, prompt_ms=milliseconds))
        rates.append(runs.get_run(run_id).cold_ms_per_token)
    assert rates == [10, 10]
