"""What a comparison's sweep, quiz and trial would send."""

from collections.abc import Sequence

from compaction import Sizer, user
from explorer.runs.compare import sweep
from explorer.runs.compare.quizzes import MOST_QUESTIONS
from explorer.runs.compare.work import answered_turn
from explorer.runs.engine import asides
from explorer.runs.engine.forecasts import ANSWER_TOKENS, Forecast
from explorer.runs.models import Turn
from explorer.runs.store.records import FULL, Comparison
from explorer.runs.store.setups import Setup

_EXCERPT_TOKENS = 600
"""An excerpt, with the instructions for writing a question on it."""
_QUIZ_REPLY = 40


def of_sweep(run_id: str, index: int, budget: int, *, with_model: bool) -> Forecast:
    turn = answered_turn(run_id, index)
    sweep.options_for(budget)
    made = {card.probe.id for card in sweep.still_good(turn, budget)}
    missing = [id_ for id_ in sweep.wanted_strategies(with_model=with_model) if id_ not in made]
    return Forecast.of_turn(turn).compact("Baselines", missing, budget)


def of_quiz(run_id: str, index: int, count: int | None) -> Forecast:
    """Under each context, every question but the first finds the context in the cache."""
    turn = answered_turn(run_id, index)
    forecast, comparison = Forecast.of_turn(turn), Comparison.from_json(turn.comparison)
    sizes = _sizes(turn)
    keys = [card.probe_id for card in asides.cards_of(turn, "compare") if card.probe_id in sizes]
    if not keys or (count is not None and not 1 <= count <= MOST_QUESTIONS):
        return forecast  # The quiz itself says why it cannot be run.
    if count:
        prompt, output = count * _EXCERPT_TOKENS, count * _QUIZ_REPLY
        forecast.add("Writing the questions", forecast.fanout_model, prompt, output)
    done = () if count else [key for key, sat in comparison.sittings.items() if not sat.error]
    asked, taker = count or len(comparison.questions), turn.run.answer_ref
    for size in (sizes[key] for key in (FULL, *keys) if asked and key not in done):
        forecast.add("Asking them", taker, asked * size, asked * _QUIZ_REPLY, (asked - 1) * size)
    return forecast


def of_trial(run_id: str, index: int, question: str, keys: Sequence[str]) -> Forecast:
    turn = answered_turn(run_id, index)
    forecast, sizes, asked = Forecast.of_turn(turn), _sizes(turn), Sizer().total([user(question)])
    for key in sizes.keys() & keys:
        forecast.add("The answers", turn.run.answer_ref, sizes[key] + asked, ANSWER_TOKENS)
    return forecast


def of_adoption(run_id: str, index: int, key: str) -> Forecast:
    """Adopting an answer costs only the run's probes, since the answer is paid for."""
    turn = answered_turn(run_id, index)
    setup = Setup.of(turn.run)
    return Forecast(setup, _sizes(turn).get(key, 0) + ANSWER_TOKENS).probe(setup.probes)


def _sizes(turn: Turn) -> dict[str, int]:
    """The tokens of each context that can be quizzed or tried, by its key."""
    cards = [*turn.current_cards(), *asides.cards_of(turn, "compare")]
    made = [(card.probe_id, card.result) for card in cards if card.replacement is not None]
    return {FULL: turn.tokens_after} | {key: result.result_tokens for key, result in made if result}
