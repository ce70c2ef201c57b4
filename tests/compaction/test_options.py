import pytest

from compaction import Options


def test_options_survive_json():
    data = {
        "keepTurns": 2,
        "budget": 900,
        "focus": "costs",
        "instruction": "Be terse.",
        "checkpoint": 3,
        "pinnedFacts": ["No meat"],
    }
    assert Options.from_json(data) == Options(2, 900, "costs", "Be terse.", 3, ("No meat",))
    assert Options.from_json(data).to_json() == data
    assert Options.from_json({"budget": None}).to_json() == {}


@pytest.mark.parametrize(
    ("data", "error"),
    [
        ({"keep_turns": 1}, "'keep_turns'. Choose from: keepTurns, budget"),
        ({"keepTurns": -1}, "keepTurns must be"),
        ({"keepTurns": True}, "keepTurns must be"),
        ({"budget": 0}, "budget must be"),
        ({"budget": "900"}, "budget must be"),
        ({"budget": 10**400}, "budget must be"),
        ({"focus": 3}, "focus must be"),
        ({"pinnedFacts": "No meat"}, "pinnedFacts must be"),
        ([], "must be an object"),
    ],
)
def test_a_bad_option_is_named(data, error):
    with pytest.raises(ValueError, match=error):
        Options.from_json(data)
