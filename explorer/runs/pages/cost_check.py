"""The check that a run's buttons make before they spend. `consent.js` is its other half."""

from django.http import HttpRequest

from explorer import providers
from explorer.common.consent import Unagreed
from explorer.runs.engine.forecasts import Forecast


async def confirm(request: HttpRequest, forecast: Forecast, action: str) -> None:
    """Returns if the action is cheap or agreed to. A script, which nobody watches, is not asked."""
    consent = await forecast.consent() if "HX-Request" in request.headers else None
    if consent and consent.is_pending(request.POST.get("consent")):
        raise Unagreed(consent, action=action, caution=await _caution(forecast))


async def _caution(forecast: Forecast) -> str:
    for ref, tokens in forecast.largest.items():
        window = await providers.open_model(ref).window()
        if window and tokens > window:
            return (
                f"At about {tokens:,} tokens, this may not fit the window of {ref}, which is "
                f"{window:,}. To compact it first, cancel and continue from a baseline."
            )
    return ""
