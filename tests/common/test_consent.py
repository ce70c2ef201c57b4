import pytest

from explorer.common.consent import Consent, Estimate
from explorer.providers import open_model


@pytest.fixture
def paid(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    return open_model("openai/gpt-4o")


@pytest.mark.parametrize(("cost", "needed"), [(0, False), (0.01, True), (None, True)])
def test_only_a_price_known_to_be_nothing_needs_no_consent(paid, cost, needed):
    assert Consent(paid, "A test", Estimate(100, 10, cost)).is_needed is needed


def test_private_text_needs_consent_only_to_leave_the_machine(paid):
    assert Consent(paid, private=True).is_needed
    assert not Consent(open_model("vllm/scripted"), private=True).is_needed


def test_consent_to_one_model_does_not_hold_for_another(paid):
    consent = Consent(paid, private=True)
    assert not consent.is_pending(consent.key)
    assert consent.is_pending(Consent(open_model("openai/gpt-4o-mini"), private=True).key)
