import pytest
from django.db import transaction

from explorer.runs.store import contexts, runs
from explorer.runs.store.runs import as_title
from tests.support.histories import new_run, take_turn


@pytest.mark.parametrize(
    ("reply", "title"),
    [
        ('**Title:** "Heat pumps"\nBecause…', "Heat pumps"),
        ("Sizing a **heat pump** with `load()`", "Sizing a heat pump with load()"),
        ("Is 2**3 less than 3**2 or 2 ** 4?", "Is 2**3 less than 3**2 or 2 ** 4?"),
    ],
)
def test_a_title_loses_its_markdown_and_nothing_else(reply, title):
    assert as_title(reply) == title


@pytest.mark.django_db(transaction=True)
def test_messages_that_were_rolled_back_never_reach_a_later_turn():
    def said():
        return [message.text for message in contexts.live_context(runs.get_run(run_id)).messages]

    run_id = new_run()
    with transaction.atomic():
        take_turn(run_id, "Never stored", "Nor this")
        assert said()[1:] == ["Never stored", "Nor this"]
        transaction.set_rollback(True)
    take_turn(run_id, "Stored", "And this")
    assert said()[1:] == ["Stored", "And this"]
