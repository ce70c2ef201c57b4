"""The server's side of the five wire protocols, written from their documented formats."""

from tests.support.fake_protocols.anthropic import Anthropic
from tests.support.fake_protocols.gemini import Gemini
from tests.support.fake_protocols.ollama import Ollama
from tests.support.fake_protocols.openai import OpenAI
from tests.support.fake_protocols.replies import ENCRYPTED, SIGNATURE, Counts
from tests.support.fake_protocols.requests import last_text, prompt_text
from tests.support.fake_protocols.responses import Responses

__all__ = [
    "ENCRYPTED",
    "PROTOCOLS",
    "SIGNATURE",
    "Anthropic",
    "Counts",
    "Gemini",
    "Ollama",
    "OpenAI",
    "Responses",
    "last_text",
    "prompt_text",
]

PROTOCOLS = (OpenAI, Responses, Ollama, Anthropic, Gemini)
