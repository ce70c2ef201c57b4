import io

import pytest
from django.core.management import CommandError

from explorer.explorations.exploration import Exploration
from explorer.explorations.models import SourceSession
from explorer.explorations.saved.membership import save_in
from tests.support.digests import cart_log, script, sessions
from tests.support.fake_protocols import prompt_text
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def past_work(provider):
    provider.script = script()
    cart_log().write()
    ClaudeLog("cache").turn(
        "Why is login slow?", "Redis evicts the prices. 数据库连接超时。"
    ).write()


def ask(question, *options):
    return sessions("digest", "ask", question, *options, "--json")


def places(answer):
    return [
        (source["sessionId"].partition(":")[2], source.get("beat")) for source in answer["sources"]
    ]


def test_it_answers_from_the_best_beats_and_digests(provider):
    sessions("digest", "build", "cart")

    answer = ask("How are prices stored, and was rounding fixed?")

    assert places(answer)[:2] == [("cart", 1), ("cart", None)]
    assert [source["cited"] for source in answer["sources"][:2]] == [True, False]
    assert (answer["answer"], answer["warnings"]) == ("Prices are integer cents [1].", [])
    assert "integer cents" in prompt_text(provider.requests[-1])


def test_with_nothing_found_it_says_so_and_asks_no_model(provider):
    answer = ask("What did we decide about Kubernetes?")

    assert (answer["found"], provider.requests) == (False, [])
    assert "Found nothing" in answer["answer"]
    assert answer["notes"] == ["Nothing was found for: kubernetes."]


def test_a_question_with_no_subject_reads_the_newest_work():
    assert {name for name, _ in places(ask("What did I work on recently?"))} == {"cart", "cache"}


def test_a_file_is_sought_by_its_whole_name():
    assert places(ask("Who changed cart.py?")) == [("cart", 1)]
    assert places(ask("What about total.py?")) == []


def test_a_question_in_a_script_without_spaces():
    assert places(ask("数据库怎么了")) == [("cache", 1)]


def test_one_exploration_is_all_that_is_read(tmp_path):
    sessions("sync")
    save_in(tmp_path, Exploration.of(SourceSession.objects.filter(key="cache"), ""), "Slow login")

    assert places(ask("prices", "--exploration", "slow login")) == [("cache", 1)]
    assert places(ask("prices", "--exploration", "cart")) == [("cart", 1)]
    with pytest.raises(CommandError, match="Saved Explorations: 'Slow login'"):
        ask("prices", "--exploration", "other")


def test_the_sources_fit_the_window_and_show_the_passage_that_matched(provider):
    provider.window = 2048
    log = ClaudeLog("long")
    for number in range(30):
        log.turn(f"Part {number}", "filler " * 500 + f"The zebra is {number}. " + "more " * 500)
    log.write()

    answer = ask("zebra")

    (request,) = provider.requests
    assert len(prompt_text(request)) / 4 + request["max_tokens"] < 2048
    assert all("zebra" in source["text"] for source in answer["sources"])
    assert "More was found than fits" in answer["notes"][0]


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        ("Integer cents [1, 7].", "cites [7], but there is no such source"),
        ("Integer cents, as in `rows[1]` and `x = [1]`.", "cites none"),
        ("Mongo shards every invoice nightly. [1]", "credits to [1] is not"),
        ("Prices are integer cents in money.py [1].", "names money.py"),
    ],
)
def test_an_answer_that_goes_beyond_its_sources_is_flagged(provider, reply, warning):
    provider.script = script(ask=reply)

    assert warning in " ".join(ask("How are prices stored?")["warnings"])


def test_without_a_question_it_takes_one_after_another(provider, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("stored prices\nkubernetes\n\nnever asked\n"))

    printed = sessions("digest", "ask")

    assert "Prices are integer cents [1]." in printed
    assert "[1] The cart total is a cent off, beat 1" in printed
    assert "Found nothing" in printed
    assert len(provider.requests) == 1
