import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.common.errors import Refusal
from explorer.runs.pages import probe_forms
from explorer.runs.pages.probe_forms import Draft
from fanout import DEFAULT_PROBES


def typed(**fields):
    return Draft(fields)


def test_a_probe_survives_the_form_with_every_option():
    options = {"keepTurns": 2, "budget": 900, "focus": "a", "instruction": "b", "checkpoint": 3}
    own = {"id": "x", "label": "X", "kind": "baseline", "strategyId": "ledger", "off": True}
    probes = [*(probe.to_json() for probe in DEFAULT_PROBES), own | {"strategyOptions": options}]
    assert probe_forms.checked([Draft.of(probe) for probe in probes]) == probes


@given(st.lists(st.text(min_size=1).filter(str.strip), max_size=5))
def test_any_questions_get_ids_of_their_own(questions):
    stored = probe_forms.checked([typed(question=text) for text in questions * 2], ["probe"])
    assert len({probe["id"] for probe in stored} - {"probe"}) == 2 * len(questions)


@pytest.mark.parametrize(
    ("draft", "remedy"),
    [
        (typed(label="Empty"), r"Probe 2 \(Empty\): Type its question"),
        (typed(strategy="ledger", budget="1.5"), "budget must be a whole number"),
        (typed(strategy="ledger", budget="0"), "budget must be a whole number from 1"),
        (typed(strategy="gone"), "Unknown strategy"),
        (typed(question="Why?", model="bare"), "provider/model"),
    ],
)
def test_a_wrong_probe_is_named(draft, remedy):
    with pytest.raises(Refusal, match=remedy):
        probe_forms.checked([typed(question="Fine?"), draft])


def test_numbers_may_have_separators_and_a_question_ignores_the_hidden_ones():
    baseline, question = probe_forms.checked(
        [typed(strategy="ledger", budget=" 12,000"), typed(question="Why?", budget="many")]
    )
    assert (baseline["strategyOptions"], question["kind"]) == ({"budget": 12_000}, "annotation")


@pytest.mark.django_db
def test_saving_never_replaces_another_set():
    probe_forms.save_set("Mine", [], "")
    for name in ("Mine", "Standard", " "):
        with pytest.raises(Refusal):
            probe_forms.save_set(name, [{"id": "x"}], "")
    assert probe_forms.to_edit("Mine", None) == ([], "Mine")
