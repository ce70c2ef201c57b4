"""Reading a shell command line: which parts of it have lasting effects, and which are checks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

GAP = " … "
_WHOLE, _START, _PART = 200, 100, 140
"""In characters: a command that is quoted whole; of a longer one, the start and each part."""
_MOST_READ = 1000
"""Of one simple command. What it does is plain long before that."""

_HEREDOC = re.compile(r"(?<!<)<<-? *\\?(['\"]?)([A-Za-z_][\w.-]*)\1[^\n]*")
_QUOTED = re.compile(r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+"|"[^\n]*+\Z|(?<!\S)#[^\n]*""", re.DOTALL)
"""A quotation may be left open where a handoff cut the command short."""
_SIMPLE_COMMAND = re.compile(r"[^\s;|&(){}](?:[^\n;|&]|(?<=>)&|&(?=>))*")
_PRELUDE = re.compile(
    r"(?:(?:\w+=\S*|if|then|else|do|!|sudo|time|env|rtk|exec|nohup|timeout \S+|xargs(?: -\S+)*) +)*"
)
_ONLY_LOOKS = re.compile(
    r"(?:echo|printf|cat|head|tail|[ef]?grep|rg|sed|awk|jq|ls|wc|nl|cd|which|type|command -v|for"
    r"|test|\[+|diff|stat|man|mkdir|cp|touch|chmod|tee|export|sort)(?!\S)"
)
_REHEARSAL = re.compile(r" --(?:dry-run|help|version)(?![\w=-])")
_EFFECT = re.compile(
    r"""(?<![^\s(/])(?:
      git(?:\ +-[Cc]\ +\S+|\ +--\S+)*\ +(?:
          commit|push|pull|merge|rebase|cherry-pick|revert|reset|restore|clean|rm|mv|am|apply
        | checkout|switch|clone|init|filter-repo|update-ref|stash(?!\ +(?:list|show))
        | tag(?=\ +(?:-[adfsm]|[\w$"']))(?!\ +\d?>)|branch\ +(?:-[dDmMf]|--delete)
        | (?:worktree|remote|submodule)\ +(?:add|remove|rm|prune|rename|set-url))
    | (?:gh|glab)\ +[a-z]+\ +(?:
          create|merge|close|reopen|edit|comment|review|ready|delete|upload|run|rerun|set|rename|fork)
    | (?:gh\ +api|curl)\ .{0,400}?(?:-X\ *|--method[\ =]|--request\ )(?:POST|PUT|PATCH|DELETE)
    | (?:npm|pnpm|yarn|bun|uv|poetry|cargo|composer|bundle|dotnet|apk)\ +(?:
          add|remove|i|ci|update|upgrade|sync|link|version(?=\ +\w))
    | go\ +(?:get|mod\ +(?:tidy|vendor))
    | (?:docker|podman|kubectl|helm|terraform|tofu|pulumi|twine|alembic|prisma|supabase|gem|brew)
      (?:\ +\S+){0,4}?\ +(?:push|apply|delete|destroy|upload|upgrade|downgrade|up|down|rmi|prune)
    | (?:[\w-]{1,30}:)?(?:(?:un|re)?install|(?:un)?publish|deploy|migrate|makemigrations)
      (?:\.sh|:[\w-]+)?
    | (?:make|just|run)\ +release|release\.sh|goreleaser\ +release
    | rm|rmdir|mv|unlink|dropdb|-delete|Remove-Item
    )(?![^\s)])""",
    re.VERBOSE,
)
_SQL_CLIENT = re.compile(r"\b(?:psql|mysql|sqlite3)\b")
_SQL_CHANGE = re.compile(r"(?i)\b(?:drop|alter|truncate|delete from|insert into|create table)\b")
_RUNNER = (
    r"(?:(?:npm|pnpm|yarn|bun|deno|mise|make|just|task|go|cargo|dotnet|swift|mix|nx|turbo|docker"
    r"|mvnw?|gradlew?|bazel|rake|manage\.py)(?: ++\S++){0,3}? ++)"
)
_CHECKS = {
    purpose: re.compile(rf"(?<![^\s/])(?:{_RUNNER}(?:{tasks})(?:[:-]\S+)?|{programs})(?!\S)")
    for purpose, tasks, programs in (
        ("test", "tests?", r"pytest|unittest|tox|jest|vitest|mocha|rspec|phpunit|ctest|test\.sh"),
        ("types", "type-?check", "tsc|mypy|pyright"),
        ("lint", "lint|vet|clippy|check", "ruff check|eslint|biome check|golangci-lint|rubocop"),
        ("build", "build|compile", r"xcodebuild|^make$"),
        ("ci", "ci", "gh run (?:watch|view)|gh pr checks"),
    )
}
_WRITTEN = re.compile(
    r"(?:cat|echo|printf)\b[^>\n]*(?<!\d)>>? *([\w./~-]+)|tee (?:-a )?([\w./~-]+)"
)
_EDITED_IN_PLACE = re.compile(r"(?:sed|perl)(?: -\w+)* -\w{0,3}i")
_REMOVAL = re.compile(r"(?:git )?rm (?!.*--cached)([^<>]*)")
_FOLDER = re.compile(r"cd +([\w./~-]+)")
_FILE_NAME = re.compile(r"(?<!\S)[\w./~][\w./~-]*\.[A-Za-z]\w*(?!\S)")

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Check:
    purpose: str
    targets: frozenset[str]
    """The paths that it is limited to."""

    def settles(self, earlier: "Check") -> bool:
        """Its result replaces the earlier one's, unless the two looked at different places."""
        if self.purpose != earlier.purpose:
            return False
        pairs = [(ours, theirs) for ours in self.targets for theirs in earlier.targets]
        return not pairs or any(a.startswith(b) or b.startswith(a) for a, b in pairs)


@dataclass(frozen=True, slots=True)
class Script:
    """A command line. Its spans are those of simple commands."""

    text: str
    flat: str
    """The same, with spaces for the line breaks inside quotations and here-documents."""
    opening: int
    """Where its start ends, as far as it is quoted: before any here-document's lines."""
    folder: str
    """Where a `cd` that opens it leads."""
    effects: tuple[Span, ...]
    checks: tuple[tuple[Span, Check], ...]
    written: tuple[str, ...]
    """The files that it writes by redirection or edits in place."""
    removed: tuple[str, ...]
    hides_status: bool
    """Its exit status may be that of a later command, as after `| tail`."""

    def parts(self, spans: Sequence[Span]) -> tuple[str, ...]:
        return tuple(self.flat[start:end] for start, end in spans)

    def abridged(self, spans: Sequence[Span]) -> str:
        """Its start and these parts of it."""
        kept = [(0, self.opening)]
        for start, end in sorted(spans):
            between = slice(kept[-1][1], start)
            if start - between.start < 30 and self.flat[between] == self.text[between]:
                kept[-1] = (kept[-1][0], max(end, kept[-1][1]))
            else:
                kept.append((start, end))
        rest = GAP.rstrip() if kept[-1][1] < len(self.text) else ""
        return GAP.join(self.parts(kept)) + rest


@lru_cache(maxsize=4096)
def read_script(text: str) -> Script:
    bare = _without_data(text)
    effects, checks = [], []
    is_removed: dict[str, bool] = {}
    written: list[str] = []
    last_end = 0
    for start, end in _simple_commands(bare):
        command = bare[start:end][:_MOST_READ]
        written += (paths := _files_written(command))
        is_removed |= dict.fromkeys(paths, False)
        if _ONLY_LOOKS.match(command) or _REHEARSAL.search(command):
            continue
        span = (start, _part_end(text, start, end))
        changes_data = _SQL_CLIENT.search(command) and _SQL_CHANGE.search(text, start, end)
        if changes_data or _EFFECT.search(command):
            effects.append(span)
            if removal := _REMOVAL.match(command):
                is_removed |= dict.fromkeys(removal[1].split(), True)
        elif check := _check(command):
            checks.append((span, check))
        else:
            continue
        last_end = last_end or end
    return Script(
        text,
        flat=re.sub("\n", lambda found: " " if bare[found.start()] == "\0" else "\n", text),
        opening=_opening(text),
        folder=found[1] if (found := _FOLDER.match(text)) else "",
        effects=tuple(effects),
        checks=tuple(checks),
        written=tuple(written),
        removed=tuple(path for path, removed in is_removed.items() if removed),
        hides_status=bool(re.search(r"[|;\n]", bare[last_end:])),
    )


def _opening(text: str) -> int:
    end = len(text) if len(text) <= _WHOLE else _word_end(text, _START)
    heredoc = _HEREDOC.search(text, 0, end)
    return heredoc.end() if heredoc else end


def _without_data(text: str) -> str:
    """Here-documents, quotes and comments blanked out, with every position unchanged."""
    pieces, position = [], 0
    while opening := _HEREDOC.search(text, position):
        last_line = re.compile(rf"""\n[ \t]*{re.escape(opening[2])}(?=[ \t\r]*$|[)"'])""", re.M)
        closing = last_line.search(text, opening.end())
        end = closing.end() if closing else len(text)
        pieces += [text[position : opening.end()], "\0" * (end - opening.end())]
        position = end
    return _QUOTED.sub(_blank, "".join([*pieces, text[position:]]))


def _blank(quoted: re.Match[str]) -> str:
    text, start = quoted[0], quoted.start()
    if text[0] in "#\\":
        return " " * len(text)
    if quoted.string.endswith(("sh -c ", "sh -lc "), 0, start):
        return f";{_QUOTED.sub(_blank, text[1:-1])};"
    return text[0] + "\0" * (len(text) - 1)


def _simple_commands(bare: str) -> Iterator[Span]:
    for found in _SIMPLE_COMMAND.finditer(bare):
        prelude = _PRELUDE.match(found[0])
        yield (
            found.start() + (prelude.end() if prelude else 0),
            found.start() + len(found[0].rstrip()),
        )


def _part_end(text: str, start: int, end: int) -> int:
    """Through the first paragraph, which for a commit ends with its subject."""
    paragraph = text.find("\n\n", start, end)
    return min(end if paragraph < 0 else paragraph, _word_end(text, start + _PART))


def _word_end(text: str, position: int) -> int:
    space = re.compile(r"\s").search(text, position, position + 40)
    return space.start() if space else min(position + 40, len(text))


def _check(command: str) -> Check | None:
    for purpose, pattern in _CHECKS.items():
        if found := pattern.search(command):
            words = command[found.end() :].partition(">")[0].split()
            paths = (word for word in words if "/" in word and word[0] != "-")
            return Check(purpose, frozenset(path.strip("./") for path in paths))
    return None


def _files_written(command: str) -> list[str]:
    if found := _WRITTEN.match(command):
        paths = [found[1] or found[2]]
    else:
        paths = _FILE_NAME.findall(command) if _EDITED_IN_PLACE.match(command) else []
    return [path for path in paths if not path.startswith(("/dev/", "/tmp/", "/private/tmp/"))]
