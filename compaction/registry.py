"""Every strategy by id: the built-in ones, other packages', and any that a script registers."""

import logging
from functools import cache

from compaction.strategy import Strategy

ENTRY_POINT_GROUP = "context_explorer.strategies"

logger = logging.getLogger(__name__)


def strategies() -> list[Strategy]:
    return list(_registry().values())


def free_strategy_ids() -> list[str]:
    """The strategies that need no model."""
    return [strategy.id for strategy in strategies() if not strategy.uses_model]


def get_strategy(id: str) -> Strategy:
    registry = _registry()
    if id not in registry:
        raise ValueError(f"Unknown strategy {id!r}. Choose from: {', '.join(registry)}.")
    return registry[id]


def register(strategy: Strategy) -> Strategy:
    _add(_registry(), strategy)
    return strategy


def _add(registry: dict[str, Strategy], strategy: Strategy) -> None:
    if not isinstance(strategy, Strategy):
        raise TypeError(f"Expected a compaction.Strategy, not {strategy!r}.")
    if registry.setdefault(strategy.id, strategy) != strategy:
        raise ValueError(f"There is already a strategy {strategy.id!r}. Choose another id.")


@cache
def _registry() -> dict[str, Strategy]:
    from importlib.metadata import entry_points

    from compaction.builtin import BUILT_IN

    registry = {strategy.id: strategy for strategy in BUILT_IN}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            _add(registry, entry_point.load())
        except Exception as error:  # One broken package must not take the others with it.
            logger.warning("The strategy at %s was left out: %s", entry_point.value, error)
    return registry
