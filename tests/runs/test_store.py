import pytest

from explorer.runs.store.runs import as_title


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
