"""Hides what looks like a key from a model. Mask before cutting: half a key looks like nothing."""

import os
import re
from dataclasses import replace
from functools import cache

from compaction import Message
from compaction.context.json_text import decode_exactly, encode

MASK = "[masked]"

_SECRET_NAME = r"(?:key|secret|token|passw(?:or)?d|passphrase|credentials?)"
_SECRET_VARIABLE = re.compile(rf"{_SECRET_NAME}$", re.IGNORECASE)
_SHORTEST_VARIABLE = 12

_KEY = re.compile(
    r"""
    -----BEGIN[ A-Z]*PRIVATE\ KEY[ A-Z]*-----.*?(?:-----END[ A-Z]*-----|\Z)
    | (?:(?<![A-Za-z0-9])|(?<=\\n))(?:
        (?:sk|pk|rk|xai|pplx|nvapi|glpat|pypi|xox[a-z]|xapp)-(?=[\w-]{0,200}[A-Z0-9]|\w{16})[\w-]{16,}
      | (?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{12,}
      | (?:hf|npm|gsk|fw|r8)_[A-Za-z0-9]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{12,}
      | (?:AIza|ya29\.|SG\.)[\w.-]{20,}
      | eyJ[\w-]{8,1000}+\.[\w-]{8,}(?:\.[\w-]*)?
      | hooks\.slack\.com/services/[\w/]+
    )
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_LABELLED = re.compile(
    rf"""
    (?P<label>passw(?:or)?d\\?["']?[ \t]{{0,3}}[:=][ \t]{{0,3}}\\?["'])[^"'\n]{{4,200}}
    | (?P<variable>(?-i:PASSW(?:OR)?D|SECRET|TOKEN|_KEY)=)[^\s"'$<{{]{{4,}}
    | (?P<name>{_SECRET_NAME}\\?["']?(?:[ \t]{{0,3}}[:=][ \t]{{0,3}}|\ is\ |\ )\\?["'`]?)
        (?=[^\s"'`(\[]{{0,200}}\d)[\w+/=.~!@#%^*-]{{8,}}
    | (?P<scheme>\b(?:Bearer|Authorization:\ Basic)\ )[\w+/=.~-]{{12,}}
    | (?P<account>://[^\s/:@]{{0,100}}:)[^\s/]{{1,200}}(?=@)
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+]{32,}={0,2}")


def mask(text: str) -> str:
    for key in _own_keys():
        text = text.replace(key, MASK)
    text = _KEY.sub(MASK, text)
    text = _LABELLED.sub(lambda found: found[found.lastindex or 0] + MASK, text)
    return _LONG_RUN.sub(lambda found: MASK if _looks_random(found[0]) else found[0], text)


def mask_message(message: Message) -> Message:
    calls = tuple(replace(c, arguments=_mask_json(c.arguments)) for c in message.tool_calls)
    return replace(message, text=mask(message.text), tool_calls=calls)


def _mask_json(text: str) -> str:
    """Masks the values, since a mask in the text could take a quote or half an escape with it."""
    try:
        value = decode_exactly(text)
    except ValueError:
        return mask(text)
    masked = _mask_value(value)
    return text if masked == value and mask(text) == text else encode(masked).decode()


def _mask_value(value: object, name: str = "") -> object:
    if isinstance(value, dict):
        return {mask(key): _mask_value(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [_mask_value(each) for each in value]
    if value is None or isinstance(value, bool):
        return value
    # Some secrets are known only by their name, as in `password: "`.
    label = f'{found[0]}: "' if (found := _SECRET_VARIABLE.search(name)) else ""
    masked = mask(f"{label}{value}").removeprefix(label)
    return value if masked == str(value) else masked


@cache
def _own_keys() -> tuple[str, ...]:
    """The secrets in this process's environment, which may look like anything."""
    named = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    return tuple(value for value in named if len(value) >= _SHORTEST_VARIABLE)


def _looks_random(run: str) -> bool:
    """A commit's hash has one case and a long name has few digits, so both stay."""
    return run != run.lower() and run != run.upper() and sum(map(str.isdigit, run)) >= 3
