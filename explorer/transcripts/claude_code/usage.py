"""Claude Code: the usage on a reply's lines, and the running totals that it writes as it exits."""

from collections.abc import Iterable
from datetime import datetime

from compaction.context.json_values import Json
from compaction.formats.fields import count, dig, mapping, mappings, string
from explorer.transcripts.calls import Call, Purpose
from explorer.transcripts.overhead import Preamble

_PURPOSES: dict[str, Purpose] = {"message": "reply", "compaction": "compaction"}
_COUNTS = ("fresh_input", "cache_read", "cache_write_5m", "cache_write_1h", "output")


def calls_of(line: Json, at: datetime | None, preamble: Preamble | None) -> list[Call]:
    """The requests behind one reply. There are several if it consulted an advisor, say."""
    message = line["message"]
    usage, reply_id = mapping(message.get("usage")), reply_id_of(line)
    steps = mappings(usage.get("iterations"))
    calls = []
    for number, step in enumerate(steps if len(steps) > 1 else [usage] if usage else []):
        purpose = _PURPOSES.get(string(step.get("type")) or "message", "side")
        model = string(step.get("model") or message.get("model") or line.get("requestedModel"))
        written = count(step.get("cache_creation_input_tokens"))
        for_an_hour = count(dig(step, "cache_creation", "ephemeral_1h_input_tokens"))
        calls.append(
            Call(
                id=f"{reply_id}/{number}" if reply_id and number else reply_id,
                at=at,
                model=model,
                provider=_provider_of(model),
                purpose=purpose,
                fresh_input=count(step.get("input_tokens")),
                cache_read=count(step.get("cache_read_input_tokens")),
                cache_write_5m=written and max(written - (for_an_hour or 0), 0),
                cache_write_1h=for_an_hour,
                output=count(step.get("output_tokens")),
                reasoning=count(dig(step, "output_tokens_details", "thinking_tokens")),
                preamble=preamble if purpose == "reply" else None,
            )
        )
    return calls


def reply_id_of(line: Json) -> str:
    return string(line["message"].get("id") or line.get("requestRef"))


def spent_between(earlier: Json, later: Json, model: str) -> list[int]:
    """What a model used from one `cost-state` line to another, in the order of `_COUNTS`."""
    return [now - was for now, was in zip(_used(later, model), _used(earlier, model), strict=True)]


def unlogged(spent: list[int], model: str, logged: Iterable[Call]) -> Call | None:
    """The rest of what was spent, as one compaction's call."""
    own = [call for call in logged if call.model == model]
    left = [
        tokens - sum(getattr(call, name) or 0 for call in own)
        for tokens, name in zip(spent, _COUNTS, strict=True)
    ]
    if min(left) < 0 or not any(left):
        return None
    fresh, read, short, long, output = left
    return Call(
        model=model,
        provider=_provider_of(model),
        purpose="compaction",
        fresh_input=fresh,
        cache_read=read,
        cache_write_5m=short,
        cache_write_1h=long,
        output=output,
    )


def _used(totals: Json, model: str) -> list[int]:
    """A model may be listed again with `[1m]`, for its long window."""
    listed = mapping(totals.get("modelUsage")).items()
    rows = [mapping(row) for name, row in listed if name.partition("[")[0] == model]

    def summed(name: str) -> int:
        return sum(count(row.get(f"{name}Tokens")) or 0 for row in rows)

    long = summed("cacheCreationEphemeral1hInput")
    short = summed("cacheCreationInput") - long
    return [summed("input"), summed("cacheReadInput"), short, long, summed("output")]


def _provider_of(model: str) -> str:
    return "anthropic" if model.startswith("claude") else ""
