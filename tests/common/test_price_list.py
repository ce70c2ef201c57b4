import pytest

from explorer.common.price_list import listed_window


@pytest.mark.parametrize(
    ("price_id", "name", "window"),
    [
        ("openai", "gpt-4o", 128_000),
        ("openai", "gpt-5-2025-08-07", 272_000),
        ("openai", "gpt-5.6-sol", 922_000),
        ("google", "models/gemini-2.5-flash", 1_048_576),
        (None, "claude-sonnet-4-5-20250929", 200_000),
        ("openai", "ft:gpt-4o-mini-2024-07-18:shop::a1", 128_000),
        ("openai", "no-such-model", None),
        (None, "no-such-model", None),
    ],
)
def test_a_listed_window_is_the_longest_prompt(price_id, name, window):
    assert listed_window(price_id, name) == window
