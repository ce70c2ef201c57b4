import random

import pytest

from explorer.evaluation.results import Share


def test_more_cuts_of_the_same_sessions_do_not_narrow_the_interval():
    cuts = [("a", 9, 10), ("b", 5, 10)]
    once, often = Share.of(cuts), Share.of(cuts * 50)
    assert (often.share, often.low, often.high) == (once.share, once.low, once.high)
    assert (often.sessions, often.kept, often.total) == (2, 700, 1000)


def test_a_long_session_weighs_no_more_than_a_short_one():
    assert Share.of([("long", 1000, 1000), ("short", 0, 1)]).share == 0.5
    assert Share.of([]) is None


def test_a_perfect_score_on_few_sessions_is_no_certainty():
    assert Share.of((str(n), 500, 500) for n in range(5)).low == pytest.approx(0.566, abs=0.001)


@pytest.mark.parametrize(("alpha", "beta"), [(0.1, 0.1), (2, 0.2), (5, 5)])
def test_the_interval_covers_the_truth_when_sessions_differ(alpha, beta):
    chance, covered = random.Random(7), 0
    for _ in range(300):
        rates = [chance.betavariate(alpha, beta) for _ in range(12)]
        found = Share.of(
            (str(session), sum(chance.random() < rate for _ in range(10)), 10)
            for session, rate in enumerate(rates)
            for _ in range(3)
        )
        covered += found.low <= alpha / (alpha + beta) <= found.high
    assert covered >= 0.95 * 300
