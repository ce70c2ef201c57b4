"""What a result says about the cache, in words."""

from dataclasses import dataclass

from django import template

from explorer.common.figures import percent
from fanout import ProbeResult
from fanout.results import MissCause

register = template.Library()

_CAUSES: dict[MissCause, tuple[str, str]] = {
    "too-short": ("too short", "The conversation is shorter than this provider will cache."),
    "other-model": ("another model", "Another model gave the answer, so this one had not read it."),
    "cold": ("not read yet", "No answer had just read this context. Later probes can reuse it."),
    "slots": ("slots", "Probes sent together land in separate slots. Send them on Auto instead."),
    "evicted": ("cache lost", "The backend dropped the cache, or its template rewrote the prefix."),
}


@dataclass(frozen=True, slots=True)
class Verdict:
    text: str
    tone: str
    explanation: str


@register.filter
def cache_verdict(result: ProbeResult) -> Verdict:
    state = result.cache_state
    share, estimate = percent(result.cached_share), percent(result.cached_share_estimate)
    if state == "no-call" and result.error:
        return Verdict("failed", "", "It ended before any model replied.")
    if state == "no-call":
        return Verdict("no model call", "", "It was worked out without a model.")
    if state == "rebuilt":
        reported = f", {share} cached" if result.cached_share is not None else ""
        why = "It sent a prompt of its own, which the conversation's cache cannot supply."
        return Verdict(f"rebuilt{reported}", "warn", why)
    if state == "unreported":
        why = "It extended the answer's request, but the backend gave no cached count."
        if result.cached_share_estimate is None:
            return Verdict("shared, cache not reported", "", why)
        why += " The estimate compares its prompt time with that of a cold prompt."
        return Verdict(f"shared, not reported: est. {estimate} cached", "", why)
    if result.miss_cause:
        cause, why = _CAUSES[result.miss_cause]
        return Verdict(
            f"shared but missed: {cause}", "warn", f"{share} was cached. Likely cause: {why}"
        )
    why = "It extended the answer's request, and the backend reported reusing it."
    return Verdict(f"shared, cache hit {share}", "good", why)
