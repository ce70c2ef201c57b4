"""Every way that a call can fail, as one error that names the cause and the remedy."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from compaction.context.json_text import decode, whole_characters
from compaction.context.model import ErrorKind, ModelError
from explorer.providers.client.endpoint import Endpoint

_LONGEST_QUOTE = 400
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|tokens_limit_reached|request_too_large"
    r"|maximum (context|prompt|model) length|(prompt|input) (is )?too long|input token count"
    r"|(exceed|greater than|larger than|overflow).{0,60}context"
    r"|context.{0,30}(exceed|overflow)|reduce the length of the messages"
)
_GO_TIMEOUT = re.compile(r"context (deadline|cancell?ed)")
"""Servers and proxies written in Go call any unit of work a context."""
_CREDIT = re.compile(
    r"insufficient[_ ](quota|credit|balance|funds)|credit balance|billing_error|payment required"
)
_AUTH = re.compile(r"authentication_error|permission_error|invalid.api.key|api key not valid")
_FLAGGED = re.compile(r"moderation|flagged")
_MISSING = re.compile(
    r"model_not_found|not_found_error|not a valid model|(unknown|invalid|no such) model"
    r"|model.{0,120}(not found|does not exist)|no models loaded|could not find.{0,30}model"
)
_STATUS_OF_TYPE = {"rate_limit": 429, "resource_exhausted": 429, "invalid_request": 400}


class Failure(ModelError):
    """A `ModelError` that also tells the retry loop what to do."""

    def __init__(
        self,
        message: str,
        kind: ErrorKind,
        *,
        retry: bool = False,
        delay: float | None = None,
        said: str = "",
    ) -> None:
        super().__init__(message, kind)
        self.retry = retry
        self.delay = delay
        """The seconds that the server asked us to wait."""
        self.said = said
        """The server's own words, without secrets."""


def refusal(
    endpoint: Endpoint, name: str, status: int, payload: Any, headers: Mapping[str, str]
) -> Failure:
    """Read an error response, or with status 200 an error inside a stream."""
    error = _unwrap(payload)
    words = endpoint.redact(whole_characters(_words(error)))
    said = " ".join(words.split())[:_LONGEST_QUOTE].rstrip(".")
    labels = " ".join(str(error.get(field, "")) for field in ("type", "code", "status"))
    clues = f"{labels} {words[:2000]}".lower()
    if status == 200:
        status = _implied_status(error, clues)
    kind, cause, remedy = _diagnose(endpoint, name, status, clues)
    quote = f": {said}" if said else ""
    return Failure(
        f"{endpoint.provider.label} {cause}{quote}. {remedy}",
        kind,
        retry=kind in ("rate-limit", "server"),
        delay=_asked_delay(error, headers),
        said=said,
    )


def unreachable(endpoint: Endpoint, reason: str) -> Failure:
    provider = endpoint.provider
    if provider.id == "local":
        return broken(endpoint, "stopped", retry=False)
    remedy = provider.start_hint or "Check the connection"
    return Failure(
        f"{provider.label} is not answering at {endpoint.url} ({endpoint.redact(reason)}). "
        f"{remedy}, or set {provider.variable('BASE_URL')} to its address.",
        "unreachable",
        retry=not provider.free and not endpoint.is_loopback,
    )


def broken(endpoint: Endpoint, what: str, *, retry: bool = True) -> Failure:
    remedy = "Try again; if it keeps happening, look at the server's log."
    return Failure(f"{endpoint.provider.label} {what}. {remedy}", "stream", retry=retry)


def wrong_address(endpoint: Endpoint) -> Failure:
    provider = endpoint.provider
    return Failure(
        f"What answers at {endpoint.url} does not speak like {provider.label}. "
        f"Check {provider.variable('BASE_URL')}.",
        "config",
    )


def _diagnose(endpoint: Endpoint, name: str, status: int, clues: str) -> tuple[ErrorKind, str, str]:
    provider = endpoint.provider
    if status == 402 or _CREDIT.search(clues):
        return "credit", "says the account is out of credit", "Add credit or pick another model."
    if status == 429 and "request too large" in clues:
        cause = "will not take a request this large from this account"
        return "overflow", cause, "Continue from a baseline, or raise the account's rate limit."
    if status == 429:
        return "rate-limit", "is limiting requests", "Wait a little, then try again."
    if status == 413 or _OVERFLOW.search(_GO_TIMEOUT.sub("", clues)):
        remedy = "Continue from a baseline, or pick a model with a larger window."
        if provider.protocol == "ollama" or provider.id == "local":
            remedy = "Continue from a baseline, or restart with a larger CONTEXT_EXPLORER_WINDOW."
        if provider.protocol == "ollama":
            remedy += " A run keeps its window, so then use Regenerate to ask in a fork."
        return "overflow", f"cannot fit this context into the window of {name}", remedy
    if status == 403 and _FLAGGED.search(clues):
        return "request", "would not take this text", "Reword it, or pick another model."
    if status in (401, 403) or _AUTH.search(clues):
        cause = "refused the request" if endpoint.key else "wants a key"
        return "auth", cause, f"Set {endpoint.key_variable} to a key that may use it, then restart."
    if name and (_MISSING.search(clues) or (status == 404 and "model" in clues)):
        remedy = "Check the name: `context-explorer doctor --models` lists them."
        if provider.protocol == "ollama":
            remedy = f"Run `ollama pull {name}`."
        return "missing-model", f"has no model {name}", remedy
    if status in (404, 405, 501) or status < 400:
        remedy = f"Check {provider.variable('BASE_URL')} and the model's name."
        return "config", f"answered {status} at {endpoint.url}", remedy
    if status == 408 or status >= 500:
        return "server", f"failed ({status})", "Try again, or pick another model."
    return "request", f"refused the request ({status})", "Change it, or pick another model."


def _unwrap(payload: Any) -> dict[str, Any]:
    """The error object, which may be bare, under `error`, in an array, or JSON inside a string."""
    for _ in range(6):
        if isinstance(payload, bytes | str):
            try:
                payload = decode(payload)
            except ValueError:
                text = payload.decode(errors="replace") if isinstance(payload, bytes) else payload
                return {"message": re.sub(r"<[^<>]*>", " ", text) if text[:1] == "<" else text}
        elif isinstance(payload, list) and payload:
            payload = payload[0]
        elif isinstance(payload, dict) and payload.get("error"):
            payload = payload["error"]
        else:
            break
    return payload if isinstance(payload, dict) else {}


def _words(error: Mapping[str, Any]) -> str:
    words = str(error.get("message") or error.get("detail") or "")
    # OpenRouter's own message is only "Provider returned error".
    if isinstance(metadata := error.get("metadata"), dict):
        upstream = _unwrap(metadata.get("raw")).get("message") or metadata.get("error_type")
        return f"{words} ({upstream})" if upstream else words
    return words


def _implied_status(error: Mapping[str, Any], clues: str) -> int:
    code = error.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return next((status for word, status in _STATUS_OF_TYPE.items() if word in clues), 500)


def _asked_delay(error: Mapping[str, Any], headers: Mapping[str, str]) -> float | None:
    asked = headers.get("retry-after", "")
    if isinstance(details := error.get("details"), list):
        delays = (d["retryDelay"] for d in details if isinstance(d, dict) and "retryDelay" in d)
        asked = asked or str(next(delays, "")).removesuffix("s")
    if re.fullmatch(r"\d{1,9}(\.\d+)?", asked):
        return float(asked)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(asked).timestamp() - time.time(), 0)
    return None
