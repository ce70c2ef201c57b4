"""What digesting will take, worked out from stored sizes before anything is sent."""

from django.db.models import Case, Q, Sum, When
from django.db.models.functions import Least, Length

from compaction import Rates, get_strategy
from explorer.common.consent import Estimate
from explorer.digests.pipeline import Recipe
from explorer.digests.readers import price
from explorer.digests.story import TOOL_TOKENS
from explorer.explorations.models import SourceSession

_INSTRUCTIONS = 180
_REPLY = 220
_SUMMARY = 1000


def estimate(session: SourceSession, recipe: Recipe, rates: Rates | None) -> Estimate:
    """The tokens and price of digesting a session, if no reply is repaired and none is cached."""
    size = _story_size(session)
    calls = 1 if not recipe.complete else 3 if session.beat_count > 1 else 2
    prompt, output = calls * (min(size, recipe.budget) + _INSTRUCTIONS), calls * _REPLY
    if size > recipe.budget and get_strategy(recipe.strategy).uses_model:
        prompt, output = prompt + size, output + _SUMMARY
    return Estimate(prompt, output, price(rates, prompt, output))


def _story_size(session: SourceSession) -> int:
    spoken, most = Q(kind="prompt") | Q(role="assistant"), TOOL_TOKENS * 4
    text = Case(When(spoken, Length("text")), default=Least(Length("text"), most))
    rows = session.entry_rows.exclude(kind="compaction").exclude(role="system")
    characters = rows.aggregate(all=Sum(text + Least(Length("extra"), most) + 12))["all"]
    return int(characters or 0) // 4
