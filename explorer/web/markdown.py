"""Model output as HTML. It is untrusted: raw HTML stays text, and the result is sanitised too."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import nh3
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_PARSED_CHARACTERS = 300_000
_HIGHLIGHTED_CHARACTERS = 30_000
_TAIL_CHARACTERS = 1_200
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")

_cleaner = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | {"button"}) - {"img", "area", "map"},
    attributes={
        "a": {"href", "title"},
        "ol": {"start"},
        "button": {"type", "class", "data-copy"},
        "div": {"class", "tabindex"},
        "span": {"class"},
        "pre": {"tabindex"},
    },
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",  # It names a file of the model's world, and would lead into this app.
)


def render_markdown(text: str) -> SafeString:
    if len(text) > _PARSED_CHARACTERS:
        return mark_safe(f'<div class="plain">{escape(text)}</div>')
    return mark_safe(_cleaner.clean(_parser().render(text))) if text else SafeString()


class MarkdownStream:
    """Renders a growing text in linear time: finished blocks once, and only a short tail again."""

    def __init__(self) -> None:
        self._tail = ""

    def feed(self, text: str) -> tuple[str, str]:
        """The HTML that is now settled, and that of the tail which may still change."""
        self._tail += text
        cut, fence = self._cut()
        settled, self._tail = self._tail[:cut], fence + self._tail[cut:]
        return render_markdown(settled), render_markdown(self._tail)

    def flush(self) -> str:
        tail, self._tail = self._tail, ""
        return render_markdown(tail)

    def _cut(self) -> tuple[int, str]:
        """Where the tail begins, and the fence line to reopen there if that is inside code."""
        cut = offset = 0
        opener, marks, after_blank = "", "", False
        *lines, unfinished = self._tail.split("\n")
        for line in lines:
            if after_blank and line[:1].strip():
                cut = offset
            fence = _FENCE.match(line)
            if fence and not marks:
                opener, marks = f"{fence[1][:20]}{fence[2][:40]}\n", fence[1]
            elif fence and fence[1].startswith(marks) and not fence[2].strip():
                opener = marks = ""
            after_blank = not marks and not line.strip()
            offset += len(line) + 1
        if len(self._tail) - cut <= _TAIL_CHARACTERS:
            return cut, ""
        # One long block is split for now; the finished answer is rendered whole.
        return (offset if len(unfinished) < _TAIL_CHARACTERS // 2 else len(self._tail)), opener


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"])
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("code_block", _code_block)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


def _code_block(_: Any, tokens: "Sequence[Token]", index: int, *__: Any) -> str:
    token = tokens[index]
    language = token.info.strip().partition(" ")[0]
    code = _highlight(token.content, language.lower())
    return (
        f'<div class="code"><div class="code-bar"><span>{escape(language)}</span>'
        '<button type="button" class="quiet" data-copy>Copy</button></div>'
        f'<pre tabindex="0"><code>{code}</code></pre></div>'
    )


def _image_as_link(_: Any, tokens: "Sequence[Token]", index: int, *__: Any) -> str:
    """An image as a link, since loading it would send its address to a host the model chose."""
    token = tokens[index]
    return f'<a href="{escape(token.attrs["src"])}">image: {escape(token.content)}</a>'


def _highlight(code: str, language: str) -> str:
    if language not in _languages() or len(code) > _HIGHLIGHTED_CHARACTERS:
        return escape(code)
    # A streaming tail is drawn again for every few characters, but its whole lines stay the same.
    whole_lines = code[: code.rfind("\n") + 1]
    colour = _coloured_tail if len(code) <= _TAIL_CHARACTERS else _coloured
    return colour(whole_lines, language) + escape(code[len(whole_lines) :])


def _coloured(code: str, language: str) -> str:
    return _highlighter(language)(code)


_coloured_tail = lru_cache(maxsize=256)(_coloured)


@cache
def _highlighter(language: str) -> Callable[[str], str]:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    formatter = HtmlFormatter(nowrap=True, classprefix="t-")
    return lambda code: highlight(code, lexer, formatter)


@cache
def _languages() -> frozenset[str]:
    """The names that Pygments knows. Asking it for another scans every package for plugins."""
    from pygments.lexers import get_all_lexers

    return frozenset(name for _, names, *_ in get_all_lexers(plugins=False) for name in names)
