import pytest

from compaction import Plan, Strategy, compact, get_strategy, problems, register, registry
from tests.support.conversations import agent_session, alternates


@pytest.fixture(autouse=True)
def fresh_registry():
    registry._registry.cache_clear()
    yield
    registry._registry.cache_clear()


async def keep_one_result(job):
    return Plan(keep=[5])


def test_an_unknown_id_lists_the_valid_ones():
    with pytest.raises(ValueError, match=r"'ledgr'. Choose from: .*ledger.*truncate"):
        get_strategy("ledgr")


def test_an_id_cannot_be_taken_over():
    with pytest.raises(ValueError, match="already a strategy"):
        register(Strategy("truncate", "Mine", "Mine.", keep_one_result))


async def test_a_careless_plan_still_makes_a_valid_conversation():
    register(Strategy("careless", "Careless", "Keeps a result alone.", keep_one_result))
    messages = agent_session()
    result = await compact(messages, "careless")
    assert list(result.messages[2:4]) == messages[4:6]
    assert problems(result.messages) == []
    assert alternates(result.messages)


def test_an_installed_package_adds_its_strategy_and_a_broken_one_is_left_out(
    tmp_path, monkeypatch, caplog
):
    (tmp_path / "their_strategies.py").write_text(
        "from compaction import Strategy\nMINE = Strategy('theirs', 'Theirs', 'Theirs.', None)"
    )
    metadata = tmp_path / "theirs-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: theirs\nVersion: 1")
    (metadata / "entry_points.txt").write_text(
        "[context_explorer.strategies]\na = their_strategies:GONE\nb = their_strategies:MINE"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert get_strategy("theirs").name == "Theirs"
    assert "their_strategies:GONE was left out" in caplog.text
