"""The parts of a Digest that the transcript states outright. No model is asked for these."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from compaction.context.json_values import Json, known
from explorer.digests.story import Scene
from explorer.explorations.models import SourceSession
from explorer.transcripts.beats import Beat

_MOST_FILES = 50
_FENCE = re.compile(r"^ *```(\w+)", re.MULTILINE)
_SPELLINGS = {
    "C": "c h", "C#": "cs csharp", "C++": "cc cpp cxx hpp", "Clojure": "clj clojure",
    "CSS": "css scss less", "Dart": "dart", "Elixir": "ex exs elixir", "Go": "go golang",
    "Haskell": "hs haskell", "HTML": "html htm", "Java": "java",
    "JavaScript": "js jsx mjs cjs javascript", "Kotlin": "kt kts kotlin", "Lua": "lua",
    "Nix": "nix", "OCaml": "ml ocaml", "Perl": "pl perl", "PHP": "php",
    "PowerShell": "ps1 powershell", "Python": "py pyi ipynb python", "R": "r", "Ruby": "rb ruby",
    "Rust": "rs rust", "Scala": "scala", "Shell": "sh bash zsh shell", "SQL": "sql",
    "Svelte": "svelte", "Swift": "swift", "Terraform": "tf hcl",
    "TypeScript": "ts tsx mts typescript", "Vue": "vue", "Zig": "zig",
}  # fmt: skip
_LANGUAGES = {short: name for name, shorts in _SPELLINGS.items() for short in shorts.split()}


def related_files(session: SourceSession) -> list[str]:
    """The files that the session used most, relative to the project if they are inside it."""
    names: list[str] = session.files[:_MOST_FILES]
    for separator in "/\\" if session.project else "":
        names = [name.removeprefix(session.project + separator) for name in names]
    return list(dict.fromkeys(names))


def languages(session: SourceSession, scenes: Sequence[Scene]) -> list[str]:
    """The languages of the session's files and code blocks, the commonest first."""
    marks = [PurePosixPath(name).suffix[1:] for name in session.files]
    for scene in scenes:
        marks += _FENCE.findall("\n".join([scene.prompt, *scene.remarks]))
    found = Counter(_LANGUAGES[mark] for mark in map(str.lower, marks) if mark in _LANGUAGES)
    return [name for name, _ in found.most_common()]


def metrics(session: SourceSession, beats: Sequence[Beat]) -> Json:
    return known(
        beats=session.beat_count,
        messages=session.entry_count,
        toolCalls=session.tool_calls,
        toolErrors=sum(beat.errors for beat in beats),
        files=len(session.files),
        compactions=session.compactions,
        outputTokens=session.output_tokens,
        durationSeconds=round((session.updated_at - session.started_at).total_seconds()),
    )
