from hypothesis import given
from hypothesis import strategies as st

from compaction import Options, assistant, compact_sync, user, with_pinned_facts
from explorer.common.scores import Scores, as_fact
from explorer.runs.store.pins import FACT_LENGTH
from explorer.transcripts.subjects import compaction_json
from tests.support.work import RULE, release


def test_the_terminal_names_a_loss_and_leaves_out_what_there_is_none_of():
    messages = [user(RULE), assistant("Understood, I will not.")]
    assert Scores.between(messages, messages[1:]).lines() == [
        "Kept word for word:",
        f"  Requests     0 of 1  lost: {RULE}",
        f"  Rules        0 of 1  lost: {RULE}",
        "  Last answer  1 of 1",
        "--json lists the losses, and --pin TEXT keeps one.",
    ]


def test_a_card_s_counts_and_the_json_say_what_the_scorecard_does():
    result = compact_sync(release(), "recent", options=Options(budget=1500))
    stored, live = Scores.stored(result.scorecard.counts(), None), Scores.of(result.scorecard)
    assert [(r.key, r.figure) for r in stored.rows] == [(r.key, r.figure) for r in live.rows]
    printed = compaction_json(result, "recent")
    assert [lost["text"] for lost in printed["scorecard"]["rules"]["lost"]] == [RULE]
    assert printed["literalsKept"] == live.rows[-1].share


@given(
    st.lists(st.sampled_from(["Mend ", "the\n", "数据 ", "x" * 30, "  "]), min_size=1),
    st.integers(1, 99),
)
def test_pinning_a_lost_request_of_any_length_keeps_it(pieces, times):
    before = [user(f"Please {''.join(pieces) * times}")]
    fact = as_fact(Scores.between(before, []).rows[0].lost[0])
    assert len(fact) <= FACT_LENGTH
    assert Scores.between(before, with_pinned_facts([], [fact])).rows[0].share == 1
