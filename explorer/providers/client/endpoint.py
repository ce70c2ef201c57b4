"""A provider's address and key, as the environment gives them."""

import ipaddress
import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from compaction.context.model import ModelError
from explorer.providers.catalog import Provider, setting

_SHORTEST_SECRET = 6
"""Shorter keys are placeholders, and hiding one such as `x` would blank out ordinary words."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    provider: Provider
    url: str
    """Safe to show: it holds no password and no query."""
    key: str = field(default="", repr=False)
    key_variable: str = ""
    login: str = field(default="", repr=False)
    query: str = field(default="", repr=False)

    @property
    def origin(self) -> str:
        return "/".join(self.url.split("/", 3)[:3])

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def locate(self, path: str) -> str:
        """The address of a route. `../` leaves the version folder, as `/props` needs."""
        base = self.url
        if path.startswith("../"):
            base, path = base if base == self.origin else base.rpartition("/")[0], path[2:]
        return base + path + (("&" if "?" in path else "?") + self.query if self.query else "")

    def headers(self) -> dict[str, str]:
        if self.provider.retired:
            raise ModelError(self.provider.retired, "config")
        self._check_key()
        headers = {"authorization": f"Basic {self._basic}"} if self.login else {}
        if self.provider.protocol == "anthropic":
            return {**headers, "x-api-key": self.key, "anthropic-version": "2023-06-01"}
        if self.provider.protocol == "gemini":
            return {**headers, "x-goog-api-key": self.key}
        return {"authorization": f"Bearer {self.key}"} if self.key else headers

    def redact(self, text: str) -> str:
        """The text without our secrets. Servers quote the key that they refuse."""
        in_query = (value for _, value in parse_qsl(self.query))
        for secret in (self.key, self._basic, self.login.partition(":")[2], *in_query):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return text

    @property
    def _basic(self) -> str:
        return b64encode(self.login.encode()).decode()

    def _check_key(self) -> None:
        if self.provider.needs_key and not self.key:
            remedy = f"Set {self.key_variable} in the environment or in .env, then restart."
            raise ModelError(f"{self.provider.label} needs a key. {remedy}", "auth")
        if not (self.key.isascii() and self.key.isprintable()):
            problem = f"{self.key_variable} holds a character that no key has. Paste it again."
            raise ModelError(problem, "auth")


def find_endpoint(provider: Provider) -> Endpoint:
    keys = (*provider.key_variables, provider.variable("API_KEY"))
    key_variable = next(filter(setting, keys), keys[0])
    variable = next(filter(setting, (provider.variable("BASE_URL"), *provider.host_variables)), "")
    address = setting(variable) if variable else provider.base_url
    default = urlsplit(provider.base_url)
    try:
        parts = urlsplit(address if "://" in address else f"{default.scheme or 'http'}://{address}")
        host, port = parts.hostname or ("localhost" if parts.port else ""), parts.port
        if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:%-]+", host):
            raise ValueError
    except ValueError:
        example = provider.base_url or "http://localhost:8000/v1"
        problem = f"{variable} is not a web address. Write it like {example}."
        raise ModelError(problem, "config") from None

    if "://" not in address:
        port = port or default.port
    # OLLAMA_HOST doubles as the address to listen on.
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    authority = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    path = re.sub(r"/(chat/completions|responses)$", "", parts.path.rstrip("/")) or default.path
    if provider.protocol == "ollama":
        path = path.removesuffix("/v1").removesuffix("/api")
    login = unquote(parts.netloc.rpartition("@")[0])
    url = f"{parts.scheme}://{authority}{path}"
    return Endpoint(provider, url, setting(key_variable), key_variable, login, parts.query)
