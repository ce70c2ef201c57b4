import pytest

from compaction import Options, assistant, compact, user, with_pinned_facts
from compaction.evaluation import ROWS, Case
from compaction.scorecard import score
from tests.support.work import RULE, bash, edit, read, release


def counts(card):
    return [(tally.kept, tally.total) for _, tally in card.rows()[:-1]]


async def test_it_can_look_bad_and_says_where_each_loss_was():
    messages = release()
    result = await compact(messages, "truncate")
    assert counts(result.scorecard) == [(0, 1), (0, 1), (0, 1), (0, 2), (0, 1), (0, 2)]
    data = result.scorecard.to_json(most_lost=1)
    assert data["rules"] == {"kept": 0, "total": 1, "lost": [{"text": RULE, "index": 0}]}
    assert len(data["literals"]["lost"]) == 1
    publish = result.scorecard.effects.lost[-1]
    assert publish.text == "Earlier command [failed, exit 1]: npm publish"
    assert "npm publish" in messages[publish.index].tool_calls[0].arguments
    assert result.literals_kept == result.scorecard.literals.share == 0


def test_pinning_what_was_lost_keeps_it():
    messages = release()
    lost = [quote.text for _, tally in score(messages, []).rows() for quote in tally.lost]
    assert {tally.share for _, tally in score(messages, with_pinned_facts([], lost)).rows()} == {1}


def test_chance_matches_earn_nothing():
    before = [user("yes"), *edit("cart/index.ts"), *edit("tax/index.ts")]
    card = score(before, [user("eyes on tax/index.ts"), assistant("yes")])
    assert (card.requests.kept, [lost.text for lost in card.files.lost]) == (0, ["cart/index.ts"])


@pytest.mark.parametrize(
    ("text", "kept"),
    [("Say yes or no.", 0), ("- yes, and push", 0), ("Asked:\n- yes", 1), ('I said "yes".', 1)],
)
def test_a_request_of_a_few_words_must_stand_by_itself(text, kept):
    assert score([user("yes")], [user(text)]).requests.kept == kept


async def test_a_list_of_every_literal_is_still_a_poor_compaction():
    messages = release()
    literals = " ".join(quote.text for quote in score(messages, []).literals.lost)
    card = score(messages, [user(literals)])
    assert (card.literals.share, card.rules.share, card.last_answer.share) == (1, 0, 0)
    good = await compact(messages, "ledger", options=Options(budget=900))
    assert counts(good.scorecard) == [(1, 1), (1, 1), (1, 1), (2, 2), (1, 1), (2, 2)]


def test_a_literal_is_needed_if_the_assistant_is_the_first_to_use_it_again():
    later = [user("See /shop/src/part_1.py"), *read("/shop/src/part_1.py")]
    later += [*bash("cat /shop/src/part_2.py /shop/new.py", "/shop/src/part_3.py")]
    assert [quote.text for quote in Case(release(), later).needed] == ["/shop/src/part_2.py"]


@pytest.mark.parametrize(("strategy", "share"), [("ledger", 1), ("truncate", 0)])
async def test_a_case_scores_every_row(strategy, share):
    outcome = await Case(release(), read("/shop/src/part_2.py")).run(strategy, 900)
    assert list(outcome.rows) == list(ROWS)
    assert {tally.share for tally in outcome.rows.values()} == {share, None}


async def test_staying_over_the_budget_does_not_pay():
    outcome = await Case(release(), []).run("mask-tool-output", 100)
    assert (outcome.over_budget, outcome.rows["rules"].kept) == (True, 0)
