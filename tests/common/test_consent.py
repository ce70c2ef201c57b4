import pytest

from compaction import Rates
from explorer.common.consent import THRESHOLD_VARIABLE, Consent, Estimate, Part
from explorer.common.errors import Invalid
from explorer.providers import open_model


@pytest.fixture
def paid(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    return open_model("openai/gpt-4o")


@pytest.mark.parametrize(
    ("setting", "tokens", "cost", "needed"),
    [
        ("", 900_000, 0, False),
        ("", 100, 0.25, False),
        ("", 100, 0.26, True),
        ("", 49_000, None, False),
        ("", 51_000, None, True),
        (" $2 ", 100, 1.9, False),
        ("2", 300_000, None, False),
        ("0", 100, 0.0001, True),
        ("0", 100, None, True),
        ("0", 100, 0, False),
        ("inf", 900_000, 99, False),
    ],
)
def test_consent_is_needed_above_the_threshold(paid, monkeypatch, setting, tokens, cost, needed):
    monkeypatch.setenv(THRESHOLD_VARIABLE, setting)
    assert Consent(paid, "A test", Estimate(tokens, 0, cost)).is_needed is needed


@pytest.mark.parametrize("setting", ["0,50", "-1", "nan", "lots"])
def test_a_bad_threshold_is_named(paid, monkeypatch, setting):
    monkeypatch.setenv(THRESHOLD_VARIABLE, setting)
    with pytest.raises(Invalid, match=f"{THRESHOLD_VARIABLE} is '{setting}'. Set it to"):
        Consent(paid, "A test", Estimate(1, 1, 1)).is_pending(None)


@pytest.mark.parametrize(("tokens", "cost", "needed"), [(100, 3.0, True), (900_000, 0, False)])
def test_a_small_unpriced_part_does_not_hide_what_the_rest_costs(paid, tokens, cost, needed):
    estimates = [Estimate(tokens, 0, cost), Estimate(100, 0, None)]
    parts = tuple(Part("A part", paid.ref, estimate) for estimate in estimates)
    assert Consent(paid, estimate=Estimate.total(estimates), parts=parts).is_needed is needed


def test_an_estimate_says_what_it_would_cost_without_the_cache():
    rates = Rates(input=4e-6, cache_read=0.5e-6, cache_write=5e-6, output=20e-6)
    assert str(Estimate.of_calls(300_000, 1000, rates, cached=200_000)) == (
        "about 300,000 tokens in and 1,000 out, about $0.62 ($1.52 if the cache misses)"
    )


def test_private_text_needs_consent_only_to_leave_the_machine(paid):
    assert Consent(paid, private=True).is_needed
    assert not Consent(open_model("vllm/scripted"), private=True).is_needed


def test_consent_to_one_model_does_not_hold_for_another(paid):
    consent = Consent(paid, private=True)
    assert not consent.is_pending(consent.key)
    assert consent.is_pending(Consent(open_model("openai/gpt-4o-mini"), private=True).key)
